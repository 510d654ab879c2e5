/* Tags that only style a text cut its words apart: K<sub>ATP</sub> is KATP. */
#ifndef FS_MARKUP_H
#define FS_MARKUP_H

#include "text/tokens.h"

/* If the fields are long and have such tags, replaces their tokens by those of the fields without
 * them. 0, or -1 when out of memory. */
int fs_ignore_markup(fs_tokens *tokens, const fs_text *fields, int fold_digits, fs_buffer *scratch);

#endif
