/* The warnings that an image deserves, found without a grid. */
#include <math.h>

#include "io/image/selection.h"
#include "mpi/collective.h"
#include "src/grid/scan_warnings.h"

typedef struct sampler {
    svx_sample_type type;
    svx_thumbnail thumbnail; /* in the stored axes */
    double *values;          /* at its points */
    int layer;               /* that is being read */
} sampler;

static void sample_row(void *user, int thread, int64_t z, int64_t y, const void *samples)
{
    (void)thread, (void)z;
    const sampler *s = user;
    const svx_thumbnail *t = &s->thumbnail;
    for (int row = 0; row < t->shape[SVX_Y]; row++) {
        if (svx_thumbnail_place(t, SVX_Y, row) != y) continue;
        double *values = &s->values[(int64_t)(s->layer * t->shape[SVX_Y] + row) * t->shape[SVX_X]];
        for (int x = 0; x < t->shape[SVX_X]; x++) {
            size_t offset = (size_t)svx_thumbnail_place(t, SVX_X, x) * svx_sample_bytes(s->type);
            svx_samples_to_doubles(s->type, (const uint8_t *)samples + offset, 1, &values[x]);
        }
    }
}

static uint8_t label_by_phase(const sampler *s, const svx_selection *selection, double value)
{
    for (size_t phase = 0; phase < selection->phases; phase++)
        if (svx_range_holds(s->type, selection->values[phase], value)) return (uint8_t)(1 + phase);
    return 0;
}

/* The first corner shows what may lie around a plug. Other values are told apart by whether they
 * are below, at or above the one at the centre. */
static uint8_t label_without_phases(const sampler *s, double value)
{
    const int *shape = s->thumbnail.shape;
    double centre = s->values[(shape[SVX_Z] / 2 * shape[SVX_Y] + shape[SVX_Y] / 2) * shape[SVX_X] +
                              shape[SVX_X] / 2];
    if (value == s->values[0] || isnan(value)) return 0;
    return value < centre ? 1 : value == centre ? 2 : 3;
}

/* A cylinder that is too wide, as when its diameter is given for its radius, leaves nothing out. */
static bool cuts_a_corner(const svx_image *image, const svx_selection *selection)
{
    svx_placed_cylinder cylinder = svx_cylinder_place(image, selection);
    svx_tiling tiling = svx_selection_tiling(image, selection);
    for (int corner = 0; corner < 8; corner++) {
        int64_t at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = corner >> axis & 1 ? tiling.shape[axis] - 1 : 0;
        if (!svx_cylinder_holds(&cylinder, at[SVX_Z], at[SVX_Y], at[SVX_X])) return true;
    }
    return false;
}

static svx_status look(const svx_image *image, const svx_selection *selection,
                       svx_warnings *warnings)
{
    svx_context *ctx = image->memory.ctx;
    *warnings = (svx_warnings){0};
    SVX_TRY(svx_selection_check(image, selection));
    svx_warn_of_edges(warnings, svx_selection_scan(image, selection).edges);
    bool is_exact = false;
    for (size_t nth = 0; nth < svx_selection_ranges(selection); nth++)
        is_exact |=
            svx_selection_range(selection, nth).low == svx_selection_range(selection, nth).high;
    if (is_exact && *image->header.loss) svx_warnings_add(warnings, image->header.loss);
    if (selection->outside_ranges > 0 || cuts_a_corner(image, selection)) return SVX_OK;

    SVX_SCRATCH(scratch, ctx);
    svx_tiling tiling = svx_selection_tiling(image, selection);
    svx_domain domain = svx_image_domain(image, selection);
    double spacing[3];
    for (int axis = 0; axis < 3; axis++)
        spacing[svx_stored_axis(image, axis)] = domain.spacing[axis];
    sampler s = {.type = image->layout.type};
    svx_thumbnail_begin(&s.thumbnail, tiling.shape, spacing);
    size_t size = svx_thumbnail_size(&s.thumbnail);
    s.values = SVX_NEW_HOST(&scratch, double, size);
    SVX_TRY(scratch.status);
    for (; s.layer < s.thumbnail.shape[SVX_Z]; s.layer++) {
        svx_box slice = tiling.crop;
        slice.begin[SVX_Z] += svx_thumbnail_place(&s.thumbnail, SVX_Z, s.layer);
        slice.end[SVX_Z] = slice.begin[SVX_Z] + 1;
        SVX_TRY(svx_image_visit(image, slice, &(svx_visitor){"looking", sample_row, .user = &s}));
    }
    /* One rank has each value, and the others zero bits. */
    SVX_TRY(svx_all_reduce(ctx, SVX_OR, SVX_U64, size, s.values));
    for (size_t i = 0; i < size; i++)
        s.thumbnail.points[i] = selection->phases > 0 ? label_by_phase(&s, selection, s.values[i])
                                                      : label_without_phases(&s, s.values[i]);
    svx_warn_of_plug(warnings, &s.thumbnail);
    return SVX_OK;
}

svx_status svx_image_warnings(const svx_image *image, const svx_selection *selection,
                              svx_warnings *warnings)
{
    return svx_agree(image->memory.ctx, look(image, selection, warnings));
}
