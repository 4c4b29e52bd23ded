/* Sorts the rows of a crop into a selection's phases, on all threads. */
#ifndef SVX_IO_PHASES_H
#define SVX_IO_PHASES_H

#include "io/selection.h"

typedef struct svx_phase_sorter {
    const svx_image *image;
    const svx_selection *selection;
    svx_box crop;
    svx_value_range ranges[SVX_MAX_PHASES]; /* rounded */
    struct svx_phase_notes *notes;          /* one for each thread */
} svx_phase_sorter;

/* A voxel's code is 0 if it is in no phase. Otherwise its lowest bit is set, below the phase. */
static inline uint8_t svx_code_of_phase(size_t phase)
{
    return (uint8_t)(phase << 1 | 1);
}

static inline size_t svx_phase_of_code(uint8_t code)
{
    return code >> 1;
}

/* Borrows all its arguments. */
svx_status svx_phase_sorter_on(svx_arena *arena, const svx_image *image,
                               const svx_selection *selection, svx_phase_sorter *sorter);
/* Takes the arguments of an svx_row_fn, and writes the row's codes. */
void svx_phase_sorter_code(const svx_phase_sorter *sorter, int thread, int64_t z, int64_t y,
                           const void *samples, uint8_t *codes);
/* For a caller that sorts a row by other means. */
void svx_phase_sorter_note(const svx_phase_sorter *sorter, int thread, size_t phase);
/* Refuses NaN or infinity in the rows so far: nobody has said whether they conduct. */
svx_status svx_phase_sorter_check(const svx_phase_sorter *sorter);
/* After the last row, refuses a phase that the whole image lacks. Collective, up to the caller's
 * svx_agree. */
svx_status svx_phase_sorter_confirm(const svx_phase_sorter *sorter);

#endif
