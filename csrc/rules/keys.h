/* The keys under which a text finds its candidates, and the outline that ranks them. */
#ifndef FS_KEYS_H
#define FS_KEYS_H

#include "text/fingerprint.h"
#include "terms.h"

void fs_set_keys(const fs_terms *terms, fs_print *print);

#endif
