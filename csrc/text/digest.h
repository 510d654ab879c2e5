/* The exact digest: SHA-256 over `name NUL value` pairs joined by NUL. Thread-safe. */
#ifndef FS_DIGEST_H
#define FS_DIGEST_H

#include "base/buffer.h"

/* python: begin */
/* Writes 32 bytes. Values are made NFC, trimmed, and their white space collapsed; names are taken
 * as they are and must hold no NUL. Returns how many values are not blank, or -1 when out of
 * memory. */
int fs_digest(const fs_text *names, const fs_text *values, uint32_t count, uint8_t *digest);
/* python: end */

/* The same, working in `scratch`, which a batch reuses. It is quicker if the values are known to
 * be `canonical`: see fs_fold. */
int fs_digest_in(fs_buffer *scratch, const fs_text *names, const fs_text *values, uint32_t count,
                 int canonical, uint8_t *digest);

#endif
