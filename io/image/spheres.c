/* A seed fixes an endless sequence of spheres. One pass over the slices counts the voxels that each
 * sphere is the first to cover, which tells where to stop for the porosity; a second one writes. */
#include <inttypes.h>
#include <math.h>

#include <sparvox/detail/mix.h>
#include <sparvox/image.h>

#include "io/image/tiff_writer.h"
#include "mpi/collective.h"

/* Lengths are whole numbers of steps, so that no machine rounds them differently. */
enum { STEPS_PER_VOXEL = 256, MOST_SPHERES = 1 << 30, SOLID = 255 };
#define MOST_VOXELS (INT64_C(1) << 40)

typedef struct packing {
    const svx_spheres *spec;
    int64_t radius, margin; /* centres lie up to `margin` voxels outside the box */
    uint32_t spheres;       /* how many to draw */
    uint32_t *by_layer;     /* their numbers, grouped by the slice that their centre is in */
    uint32_t *layer_ends;
    uint32_t *cover;        /* for one slice, the first sphere over each voxel, or `spheres` */
    uint32_t last;          /* the sphere that is cut */
    int64_t voxels_of_last; /* that are still to be written */
} packing;

/* Counted from the corner of the margin. The hash is SplitMix64's. */
static int64_t centre(const packing *p, uint32_t sphere, svx_axis axis)
{
    const uint64_t step = 0x9e3779b97f4a7c15;
    uint64_t bits =
        svx_hash_mix(svx_hash_mix(p->spec->seed + step) + step * (3 * (uint64_t)sphere + axis));
    uint64_t steps = (uint64_t)(p->spec->shape[axis] + 2 * p->margin) * STEPS_PER_VOXEL;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): every edge is at least 1
    return (int64_t)(bits % steps);
}

static int64_t squared_distance(const packing *p, int64_t voxel, int64_t from)
{
    int64_t distance = (voxel + p->margin) * STEPS_PER_VOXEL + STEPS_PER_VOXEL / 2 - from;
    return distance * distance;
}

typedef struct span {
    int64_t first, last;
} span;

/* The voxels along `axis` whose squared distance from a place is within `most`. */
static span span_around(const packing *p, svx_axis axis, int64_t place, int64_t most)
{
    if (most < 0) return (span){0, -1};
    double middle = (double)place / STEPS_PER_VOXEL - 0.5 - (double)p->margin;
    double reach = floor(sqrt((double)most)) / STEPS_PER_VOXEL;
    return (span){(int64_t)fmax(ceil(middle - reach), 0),
                  (int64_t)fmin(floor(middle + reach), (double)p->spec->shape[axis] - 1)};
}

static void draw_disc(const packing *p, uint32_t sphere, int64_t z)
{
    int64_t most = p->radius * p->radius - squared_distance(p, z, centre(p, sphere, SVX_Z));
    int64_t y0 = centre(p, sphere, SVX_Y), x0 = centre(p, sphere, SVX_X);
    span rows = span_around(p, SVX_Y, y0, most);
    for (int64_t y = rows.first; y <= rows.last; y++) {
        uint32_t *row = p->cover + y * p->spec->shape[SVX_X];
        span columns = span_around(p, SVX_X, x0, most - squared_distance(p, y, y0));
        for (int64_t x = columns.first; x <= columns.last; x++)
            row[x] = sphere < row[x] ? sphere : row[x];
    }
}

static size_t slice_voxels(const packing *p)
{
    return (size_t)(p->spec->shape[SVX_Y] * p->spec->shape[SVX_X]);
}

static void draw_slice(const packing *p, int64_t z)
{
    for (size_t i = 0, n = slice_voxels(p); i < n; i++) p->cover[i] = p->spheres;
    for (uint32_t i = z > 0 ? p->layer_ends[z - 1] : 0; i < p->layer_ends[z + 2 * p->margin]; i++)
        draw_disc(p, p->by_layer[i], z);
}

static void group_by_layer(const packing *p, size_t layers)
{
    for (uint32_t sphere = 0; sphere < p->spheres; sphere++)
        p->layer_ends[centre(p, sphere, SVX_Z) / STEPS_PER_VOXEL + 1]++;
    for (size_t layer = 0; layer < layers; layer++)
        p->layer_ends[layer + 1] += p->layer_ends[layer];
    for (uint32_t sphere = 0; sphere < p->spheres; sphere++)
        p->by_layer[p->layer_ends[centre(p, sphere, SVX_Z) / STEPS_PER_VOXEL]++] = sphere;
}

/* Finds the sphere that completes `solid` voxels. It is `p->spheres` if they are too few. */
static svx_status find_last(svx_arena *memory, packing *p, int64_t solid)
{
    int64_t slices = p->spec->shape[SVX_Z];
    size_t layers = (size_t)(slices + 2 * p->margin);
    p->by_layer = SVX_NEW_HOST(memory, uint32_t, p->spheres);
    p->layer_ends = SVX_NEW_HOST(memory, uint32_t, layers + 1);
    p->cover = SVX_NEW_HOST(memory, uint32_t, slice_voxels(p));
    int64_t *covered = SVX_NEW_HOST(memory, int64_t, (size_t)p->spheres + 1);
    SVX_TRY(memory->status);
    group_by_layer(p, layers);
    for (int64_t z = 0; z < slices; z++) {
        draw_slice(p, z);
        for (size_t i = 0, n = slice_voxels(p); i < n; i++) covered[p->cover[i]]++;
        svx_progress(memory->ctx, "placing spheres", (double)(z + 1) / (double)slices);
    }
    for (p->last = 0; solid > covered[p->last]; p->last++) solid -= covered[p->last];
    p->voxels_of_last = solid;
    return SVX_OK;
}

static svx_status pack(svx_arena *memory, packing *p)
{
    const svx_spheres *spec = p->spec;
    double voxels = 1, spheres = -log(spec->porosity) / (4 * M_PI / 3);
    for (int axis = 0; axis < 3; axis++) {
        voxels *= (double)spec->shape[axis];
        spheres *= (double)(spec->shape[axis] + 2 * p->margin) / spec->radius;
    }
    spheres = 1.1 * spheres + 8; /* nearly always enough */
    do {
        if (spheres > MOST_SPHERES)
            return svx_fail(memory->ctx, SVX_ERR_LIMIT,
                            "the sample needs %.3g spheres, and the limit is %d; make the radius "
                            "larger or the shape smaller",
                            spheres, MOST_SPHERES);
        svx_arena_release(memory);
        p->spheres = (uint32_t)spheres;
        SVX_TRY(find_last(memory, p, (int64_t)voxels - llround(spec->porosity * voxels)));
        spheres *= 2;
    } while (p->last == p->spheres);
    return SVX_OK;
}

static void fill_slice(void *user, int64_t z, uint8_t *slice)
{
    packing *p = user;
    draw_slice(p, z);
    for (size_t i = 0, n = slice_voxels(p); i < n; i++) {
        bool is_solid =
            p->cover[i] < p->last || (p->cover[i] == p->last && p->voxels_of_last-- > 0);
        slice[i] = is_solid ? SOLID : 0;
    }
}

static svx_status check(svx_context *ctx, const svx_spheres *spec)
{
    const int64_t *shape = spec->shape;
    for (int axis = 0; axis < 3; axis++)
        SVX_REQUIRE(ctx, shape[axis] >= 1 && shape[axis] <= SVX_MAX_EDGE,
                    "an edge must be 1 to %d voxels, not %" PRId64, SVX_MAX_EDGE, shape[axis]);
    SVX_REQUIRE(ctx, shape[SVX_Y] * shape[SVX_X] <= SVX_MAX_SLICE_VOXELS,
                "a slice may have at most %" PRId64 " voxels", SVX_MAX_SLICE_VOXELS);
    SVX_REQUIRE(ctx, shape[SVX_Z] * shape[SVX_Y] * shape[SVX_X] <= MOST_VOXELS,
                "the shape has more voxels than the limit of %" PRId64, MOST_VOXELS);
    SVX_REQUIRE(ctx, spec->porosity > 0 && spec->porosity < 1,
                "the porosity must be a fraction above 0 and below 1, not %g", spec->porosity);
    SVX_REQUIRE(ctx, spec->radius >= 1 && spec->radius <= SVX_MAX_EDGE,
                "the radius must be 1 to %d voxels, not %g", SVX_MAX_EDGE, spec->radius);
    return SVX_OK;
}

static svx_status generate(svx_context *ctx, const svx_spheres *spec, const char *path)
{
    SVX_TRY(check(ctx, spec));
    SVX_SCRATCH(memory, ctx);
    packing p = {.spec = spec,
                 .radius = llround(spec->radius * STEPS_PER_VOXEL),
                 .margin = (int64_t)ceil(spec->radius)};
    svx_output_file file;
    SVX_TRY(svx_output_file_begin(ctx, path, &file));
    svx_status status = pack(&memory, &p);
    if (status == SVX_OK) status = svx_tiff_write(&file, spec->shape, fill_slice, &p);
    return svx_output_file_end(&file, status);
}

svx_status svx_spheres_write(svx_context *ctx, const svx_spheres *spheres, const char *path)
{
    return svx_agree(ctx, ctx->rank == 0 ? generate(ctx, spheres, path) : SVX_OK);
}
