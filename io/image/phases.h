/* Sorts the rows of a crop into a selection's phases, on all threads. */
#ifndef SVX_IO_IMAGE_PHASES_H
#define SVX_IO_IMAGE_PHASES_H

#include "io/image/selection.h"

/* What one thread has met so far. */
typedef struct svx_phase_notes {
    uint8_t seen[SVX_MAX_PHASES];
    double not_finite; /* 0, or the first such value that the thread has met */
    int64_t at[3];     /* where in the crop */
} svx_phase_notes;

typedef struct svx_phase_sorter {
    const svx_image *image;
    const svx_selection *selection;
    svx_box crop;
    svx_placed_cylinder cylinder;
    svx_value_range ranges[SVX_MAX_PHASES]; /* as from svx_selection_range, but rounded */
    svx_phase_notes *notes;                 /* one for each thread */
} svx_phase_sorter;

/* The code of a voxel in a phase has its lowest bit set, below the phase. Others have these. */
enum { SVX_CODE_OF_SOLID = 0, SVX_CODE_OF_OUTSIDE = 2 };

static inline uint8_t svx_code_of_phase(size_t phase)
{
    return (uint8_t)(phase << 1 | 1);
}

static inline size_t svx_phase_of_code(uint8_t code)
{
    return code >> 1;
}

/* Moves `run`, at first {0, 0}, to the next stretch of a row that is not outside, from `run[0]` up
 * to `run[1]`. False if there is none. */
bool svx_next_run_inside(const uint8_t *codes, size_t width, size_t run[2]);

/* Borrows all its arguments. */
svx_status svx_phase_sorter_on(svx_arena *arena, const svx_image *image,
                               const svx_selection *selection, svx_phase_sorter *sorter);
/* Takes the arguments of an svx_row_fn, and writes the row's codes. */
void svx_phase_sorter_code(const svx_phase_sorter *sorter, int thread, int64_t z, int64_t y,
                           const void *samples, uint8_t *codes);
/* Records that a phase occurs, for a caller that does not use svx_phase_sorter_code. */
void svx_phase_sorter_note(const svx_phase_sorter *sorter, int thread, size_t phase);
/* Refuses NaN or infinity in the rows so far, since it is unknown whether such voxels conduct. */
svx_status svx_phase_sorter_check(const svx_phase_sorter *sorter);
/* After the last row, refuses a phase or an outside value that the whole image lacks. Collective,
 * up to the caller's svx_agree. It is in survey.c. */
svx_status svx_phase_sorter_confirm(const svx_phase_sorter *sorter);

#endif
