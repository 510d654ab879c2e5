/* Bytes that are borrowed (fs_text) or owned and growing (fs_buffer). */
#ifndef FS_BUFFER_H
#define FS_BUFFER_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* python: begin */
typedef struct {
    const char *bytes; /* meant to be UTF-8, but any bytes will do */
    size_t size;
} fs_text;
/* python: end */

/* Starts fetching texts that lie apart in memory. The processor follows a longer one by itself. */
static inline void fs_prefetch_texts(const fs_text *texts, size_t count)
{
    for (const fs_text *text = texts; text < texts + count; text++)
        for (size_t at = 0; at < text->size && at < 512; at += 64)
            __builtin_prefetch(text->bytes + at);
}

/* Starts zeroed; release with free(bytes). */
typedef struct {
    uint8_t *bytes;
    size_t size, room;
} fs_buffer;

/* Makes room for `more` bytes after the first `size`, and returns where they go: the caller then
 * adds what it wrote to `size`. NULL when out of memory, and the buffer is unchanged. */
static inline void *fs_reserve(fs_buffer *buffer, size_t more)
{
    if (!buffer->bytes || more > buffer->room - buffer->size) {
        if (more > SIZE_MAX / 4 - buffer->size)
            return NULL;
        size_t room = buffer->size + more + buffer->room / 2 + 64;
        uint8_t *bytes = realloc(buffer->bytes, room);
        if (!bytes)
            return NULL;
        buffer->bytes = bytes;
        buffer->room = room;
    }
    return buffer->bytes + buffer->size;
}

/* Appends bytes. 0, or -1 when out of memory. */
static inline int fs_push(fs_buffer *buffer, const void *bytes, size_t size)
{
    void *place = fs_reserve(buffer, size);
    if (!place)
        return -1;
    memcpy(place, bytes, size);
    buffer->size += size;
    return 0;
}

#endif
