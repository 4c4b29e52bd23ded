#include "io/image/phases.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

bool svx_next_run_inside(const uint8_t *codes, size_t width, size_t run[2])
{
    for (run[0] = run[1]; run[0] < width && codes[run[0]] == SVX_CODE_OF_OUTSIDE;) run[0]++;
    const uint8_t *end = memchr(codes + run[0], SVX_CODE_OF_OUTSIDE, width - run[0]);
    run[1] = end ? (size_t)(end - codes) : width;
    return run[0] < width;
}

svx_status svx_phase_sorter_on(svx_arena *arena, const svx_image *image,
                               const svx_selection *selection, svx_phase_sorter *sorter)
{
    *sorter = (svx_phase_sorter){.image = image,
                                 .selection = selection,
                                 .crop = svx_selection_tiling(image, selection).crop,
                                 .cylinder = svx_cylinder_place(image, selection)};
    for (size_t nth = 0; nth < svx_selection_ranges(selection); nth++)
        sorter->ranges[nth] =
            svx_samples_round(image->layout.type, svx_selection_range(selection, nth));
    sorter->notes = SVX_NEW_HOST(arena, svx_phase_notes, (size_t)arena->ctx->threads);
    return arena->status;
}

void svx_phase_sorter_note(const svx_phase_sorter *sorter, int thread, size_t phase)
{
    uint8_t *seen = &sorter->notes[thread].seen[phase];
    if (!*seen) *seen = 1; /* writing every time would cause false sharing */
}

void svx_phase_sorter_code(const svx_phase_sorter *sorter, int thread, int64_t z, int64_t y,
                           const void *samples, uint8_t *codes)
{
    svx_sample_type type = sorter->image->layout.type;
    svx_phase_notes *notes = &sorter->notes[thread];
    size_t width = svx_box_edge(sorter->crop, SVX_X);
    memset(codes, SVX_CODE_OF_SOLID, width);
    for (size_t nth = 0; nth < svx_selection_ranges(sorter->selection); nth++) {
        uint8_t code =
            nth < sorter->selection->phases ? svx_code_of_phase(nth) : SVX_CODE_OF_OUTSIDE;
        if (svx_samples_mark(type, samples, width, sorter->ranges[nth], code, codes))
            svx_phase_sorter_note(sorter, thread, nth);
    }
    size_t run[2];
    svx_cylinder_cut_row(&sorter->cylinder, z, y, width, run);
    memset(codes, SVX_CODE_OF_OUTSIDE, run[0]);
    memset(codes + run[1], SVX_CODE_OF_OUTSIDE, width - run[1]);

    if (type.kind != SVX_FLOATING || notes->not_finite != 0) return;
    const uint8_t *held = (const uint8_t *)samples + run[0] * svx_sample_bytes(type);
    size_t x =
        run[0] + svx_samples_find_not_finite(type, held, run[1] - run[0], &notes->not_finite);
    if (x < run[1]) memcpy(notes->at, (int64_t[]){z, y, (int64_t)x}, sizeof notes->at);
}

svx_status svx_phase_sorter_check(const svx_phase_sorter *sorter)
{
    const svx_image *image = sorter->image;
    svx_context *ctx = image->memory.ctx;
    const svx_phase_notes *first = NULL;
    for (const svx_phase_notes *n = sorter->notes; n < sorter->notes + ctx->threads; n++)
        if (n->not_finite != 0 && (!first || n->at[SVX_Z] < first->at[SVX_Z])) first = n;
    if (!first) return SVX_OK;
    int64_t at[3];
    for (int axis = 0; axis < 3; axis++)
        at[image->layout.axis_at[axis]] = sorter->crop.begin[axis] + first->at[axis];
    return svx_fail(ctx, SVX_ERR_INPUT,
                    "%s holds %s at z, y, x = %" PRId64 ", %" PRId64 ", %" PRId64 ", which is "
                    "neither in a phase nor out of it; replace such values, or crop them away",
                    image->path, isnan(first->not_finite) ? "NaN" : "infinity", at[0], at[1],
                    at[2]);
}
