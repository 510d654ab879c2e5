#include "entry.h"

#include <string.h>

size_t fs_head_read(fs_head *head, const char *bytes, size_t size)
{
    const size_t fixed = offsetof(fs_head, outline);
    if (size < fixed)
        return 0;
    memcpy(head, bytes, fixed);
    size_t whole = fs_head_size(head);
    if (head->kind > FS_FORGET || whole > sizeof *head || whole > size)
        return 0;
    memset(head->outline, 0, sizeof head->outline);
    memcpy(head->outline, bytes + fixed, whole - fixed);
    return whole;
}

int64_t fs_heads_remove(char *heads, size_t size, const uint64_t *numbers, size_t count)
{
    size_t kept = 0;
    for (size_t at = 0, next = 0, taken; at < size; at += taken) {
        fs_head head;
        if (!(taken = fs_head_read(&head, heads + at, size - at)))
            return -1;
        while (next < count && numbers[next] < head.number)
            next++;
        if (next == count || numbers[next] != head.number) {
            memmove(heads + kept, heads + at, taken);
            kept += taken;
        }
    }
    return (int64_t)kept;
}
