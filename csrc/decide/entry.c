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
