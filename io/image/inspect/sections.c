/* The three central slices of a selection's box, mirrored and refined as its grid is. Of a slice's
 * axes, the earlier runs down and the later across. All keep the voxels' proportions and share one
 * scale. Stored values are greys, and the selection's phases and outside are colours. */
#include <math.h>
#include <string.h>

#include "io/image/selection.h"
#include "mpi/collective.h"

/* The places of the crop that the pixels along one stored axis show. */
typedef struct ruler {
    size_t pixels, slots; /* a slot is a place that some pixel shows */
    int64_t centre;
    uint32_t *slot_of_pixel;
    uint32_t *slot_of_place; /* counted from 1; 0 if it has none */
    int64_t *place_of_slot;
} ruler;

typedef struct sampler {
    svx_sample_type type;
    ruler rulers[3];
    double *values[3]; /* for the section across each stored axis, by slot */
} sampler;

static const int down[] = {SVX_Y, SVX_Z, SVX_Z}, across[] = {SVX_X, SVX_X, SVX_Y};

static svx_status mark_ruler(svx_arena *arena, const svx_tiling *tiling, int axis, ruler *r)
{
    int64_t edge = svx_tiling_edge(tiling, axis), pixels = (int64_t)r->pixels;
    r->centre = svx_tiling_source(tiling, axis, edge / 2);
    r->slot_of_pixel = SVX_NEW_HOST(arena, uint32_t, r->pixels);
    r->slot_of_place = SVX_NEW_HOST(arena, uint32_t, (size_t)tiling->shape[axis]);
    r->place_of_slot = SVX_NEW_HOST(arena, int64_t, r->pixels);
    SVX_TRY(arena->status);
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        int64_t place = svx_tiling_source(tiling, axis, (2 * pixel + 1) * edge / (2 * pixels));
        if (!r->slot_of_place[place]) {
            r->place_of_slot[r->slots++] = place;
            r->slot_of_place[place] = (uint32_t)r->slots;
        }
        r->slot_of_pixel[pixel] = r->slot_of_place[place] - 1;
    }
    return SVX_OK;
}

/* A small box is enlarged by a whole number, so that all its voxels look alike. */
static void count_pixels(const svx_image *image, svx_domain box, size_t most_pixels, ruler *rulers)
{
    double finest = fmin(fmin(box.spacing[0], box.spacing[1]), box.spacing[2]), lengths[3];
    for (int axis = 0; axis < 3; axis++)
        lengths[axis] = (double)box.shape[axis] * (finest > 0 ? box.spacing[axis] / finest : 1);
    double scale = (double)most_pixels / fmax(fmax(lengths[0], lengths[1]), lengths[2]);
    if (scale > 1) scale = floor(scale);
    for (int axis = 0; axis < 3; axis++)
        rulers[svx_stored_axis(image, axis)].pixels = (size_t)fmax(round(lengths[axis] * scale), 1);
}

static double *value_at(const sampler *s, int section, size_t row, size_t column)
{
    return &s->values[section][row * s->rulers[across[section]].slots + column];
}

static void take(const sampler *s, const uint8_t *samples, int64_t x, double *value)
{
    svx_samples_to_doubles(s->type, samples + (size_t)x * svx_sample_bytes(s->type), 1, value);
}

static void sample_row(void *user, int thread, int64_t z, int64_t y, const void *samples)
{
    (void)thread;
    const sampler *s = user;
    const ruler *along = &s->rulers[SVX_X];
    size_t z_slot = s->rulers[SVX_Z].slot_of_place[z], y_slot = s->rulers[SVX_Y].slot_of_place[y];
    if (z == s->rulers[SVX_Z].centre && y_slot)
        for (size_t i = 0; i < along->slots; i++)
            take(s, samples, along->place_of_slot[i], value_at(s, SVX_Z, y_slot - 1, i));
    if (y == s->rulers[SVX_Y].centre && z_slot)
        for (size_t i = 0; i < along->slots; i++)
            take(s, samples, along->place_of_slot[i], value_at(s, SVX_Y, z_slot - 1, i));
    if (z_slot && y_slot)
        take(s, samples, along->centre, value_at(s, SVX_X, z_slot - 1, y_slot - 1));
}

static size_t slots_in(const sampler *s, int section)
{
    return s->rulers[down[section]].slots * s->rulers[across[section]].slots;
}

static svx_value_range finite_extremes(const sampler *s)
{
    svx_value_range all = {INFINITY, -INFINITY};
    for (int section = 0; section < 3; section++) {
        for (size_t i = 0; i < slots_in(s, section); i++) {
            double value = s->values[section][i];
            if (isfinite(value))
                all = (svx_value_range){fmin(all.low, value), fmax(all.high, value)};
        }
    }
    return all;
}

/* Okabe and Ito's, which stay apart for colour-blind readers. Red is kept for NaN. */
const uint8_t *svx_phase_colour(size_t phase)
{
    static const uint8_t colours[][3] = {{0, 114, 178},  {230, 159, 0},   {0, 158, 115},
                                         {240, 228, 66}, {204, 121, 167}, {86, 180, 233}};
    return colours[phase % (sizeof colours / sizeof *colours)];
}

static void colour(const sampler *s, const svx_selection *selection, svx_value_range greys,
                   double value, bool in_cylinder, uint8_t pixel[3])
{
    static const uint8_t not_finite[3] = {255, 0, 0}, outside[3] = {250, 226, 200};
    double share = (value - greys.low) / (greys.high - greys.low);
    memset(pixel, isfinite(share) ? (int)lround(255 * share) : 128, 3);
    for (int i = 0; i < 3 && s->type.kind == SVX_COLOUR; i++)
        pixel[i] = (uint8_t)((uint32_t)value >> 8 * (2 - i));
    if (!isfinite(value)) memcpy(pixel, not_finite, 3);
    for (size_t nth = 0; nth < svx_selection_ranges(selection); nth++)
        if (svx_range_holds(s->type, svx_selection_range(selection, nth), value))
            memcpy(pixel, nth < selection->phases ? svx_phase_colour(nth) : outside, 3);
    if (!in_cylinder) memcpy(pixel, outside, 3);
}

static void paint(const svx_image *image, const svx_selection *selection, const sampler *s,
                  svx_slice sections[3])
{
    svx_value_range greys = finite_extremes(s);
    svx_placed_cylinder cylinder = svx_cylinder_place(image, selection);
    for (int axis = 0; axis < 3; axis++) {
        int section = svx_stored_axis(image, axis);
        int of_rows = svx_stored_axis(image, down[axis]);
        int of_columns = svx_stored_axis(image, across[axis]);
        size_t height = s->rulers[of_rows].pixels, width = s->rulers[of_columns].pixels;
        uint8_t *pixels = sections[axis].pixels;
        sections[axis] = (svx_slice){height, width, pixels};
        for (size_t i = 0; i < height * width; i++) {
            size_t slot[3] = {0};
            slot[of_rows] = s->rulers[of_rows].slot_of_pixel[i / width];
            slot[of_columns] = s->rulers[of_columns].slot_of_pixel[i % width];
            double value = *value_at(s, section, slot[down[section]], slot[across[section]]);
            int64_t at[3];
            for (int k = 0; k < 3; k++)
                at[k] = k == section ? s->rulers[k].centre : s->rulers[k].place_of_slot[slot[k]];
            colour(s, selection, greys, value, svx_cylinder_holds(&cylinder, at[0], at[1], at[2]),
                   pixels + 3 * i);
        }
    }
}

static svx_status draw_slices(const svx_image *image, const svx_selection *selection,
                              size_t most_pixels, svx_slice slices[3])
{
    svx_context *ctx = image->memory.ctx;
    SVX_REQUIRE(ctx, most_pixels >= 1 && most_pixels <= UINT16_MAX,
                "a slice may have from 1 to %d pixels along an edge", UINT16_MAX);
    if (ctx->rank == 0 && !(slices[0].pixels && slices[1].pixels && slices[2].pixels))
        return svx_fail(ctx, SVX_ERR_MEMORY, "there is no memory for the slices' pixels");
    SVX_TRY(svx_selection_check(image, selection));
    SVX_SCRATCH(scratch, ctx);
    svx_tiling tiling = svx_selection_tiling(image, selection);
    sampler s = {.type = image->layout.type};
    count_pixels(image, svx_image_domain(image, selection), most_pixels, s.rulers);
    for (int axis = 0; axis < 3; axis++)
        SVX_TRY(mark_ruler(&scratch, &tiling, axis, &s.rulers[axis]));
    for (int section = 0; section < 3; section++)
        s.values[section] = SVX_NEW_HOST(&scratch, double, slots_in(&s, section));
    SVX_TRY(scratch.status);

    SVX_TRY(svx_image_visit(image, tiling.crop, &(svx_visitor){"drawing", sample_row, .user = &s}));
    /* One rank has each value, and the others zero bits. */
    for (int section = 0; section < 3; section++)
        SVX_TRY(svx_all_reduce(ctx, SVX_OR, SVX_U64, slots_in(&s, section), s.values[section]));
    for (int axis = 0; axis < 3; axis++) slices[axis].height = slices[axis].width = 0;
    if (ctx->rank == 0) paint(image, selection, &s, slices);
    return SVX_OK;
}

svx_status svx_image_draw_slices(const svx_image *image, const svx_selection *selection,
                                 size_t most_pixels, svx_slice slices[3])
{
    return svx_agree(image->memory.ctx, draw_slices(image, selection, most_pixels, slices));
}
