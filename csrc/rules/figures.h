/* Finds the whole figure around a digit, with its sign, point, percent and currency. */
#ifndef FS_FIGURES_H
#define FS_FIGURES_H

#include <stdint.h>

typedef struct {
    uint32_t start, end;
} fs_figure;

/* `text` and `kinds` are fs_fold's, and are followed by 16 zero bytes. The figure whose first digit
 * is at `digit` reaches back no further than `floor`, where the one before it ended. */
fs_figure fs_find_figure(const uint8_t *text, const uint8_t *kinds, uint32_t size, uint32_t floor,
                         uint32_t digit);

#endif
