/* SHA-256, as in FIPS 180-4. */
#ifndef FS_SHA256_H
#define FS_SHA256_H

#include <stddef.h>
#include <stdint.h>

void fs_sha256(const void *bytes, size_t size, uint8_t digest[32]);

/* For the kernels. */
extern const uint32_t fs_sha256_constants[64];
void fs_sha256_portable(uint32_t *state, const uint8_t *blocks, size_t count);

#endif
