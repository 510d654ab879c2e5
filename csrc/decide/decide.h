/* The decision: a verdict for each document of a batch, in order. It does no I/O. */
#ifndef FS_DECIDE_H
#define FS_DECIDE_H

#include "judge.h"

/* python: begin */
/* Decides until the batch is done (FS_OK) or it needs an answer; then call it again. After
 * FS_WAITS, start afresh once the owner of the undelivered entry has delivered it or died. */
fs_status fs_decide(fs_judge *judge);
/* python: end */

#endif
