#include "src/physics/warnings.h"

#include <math.h>

#include "kernels/physics/warnings_kernels.h"
#include "src/grid/outside.h"
#include "src/grid/scan_warnings.h"

#define SHORT_ALONG(name)                                                                          \
    "the image is one voxel long along " name ", so every path runs straight through it and the "  \
    "result says nothing of the material; solve within the slice, along another `axis`"

/* None may hold a "|", which parts them in the command's CSV files. */
static const char *const texts[SVX_WARNING_KINDS] = {
    [SVX_WARN_UNEVEN_SAMPLE] = "the sample's cross-section varies by more than a tenth along the "
                               "axis, and its mean is used; crop the image to where it is even",
    [SVX_WARN_SHORT_Z] = SHORT_ALONG("z"),
    [SVX_WARN_SHORT_Y] = SHORT_ALONG("y"),
    [SVX_WARN_SHORT_X] = SHORT_ALONG("x"),
    [SVX_WARN_SINGLE_SLICE] = "the image is a single slice, one voxel thick, and is taken as "
                              "infinitely deep; it lacks the paths that leave its plane, so the "
                              "result is not that of the material in three dimensions",
    [SVX_WARN_SEAM] = "the image's opposite faces do not match, yet `periodic` joins them, and "
                      "that seam may make the tensor far too low; mirror the image, or solve "
                      "between its faces",
    [SVX_WARN_FASTER_FLUID] =
        "a phase's porosity is below its share of the largest diffusivity, so its pore fluid is "
        "faster than any phase; the tortuosity, formation factor and Bruggeman exponent are then "
        "too low, and must be found from D_eff and the fluid's own diffusivity",
    [SVX_WARN_NARROW_THROATS] = "more than a tenth of the pressure drop is spent in throats only "
                                "one or two voxels wide, so k may be far off; only a finer scan "
                                "can resolve them",
    [SVX_WARN_MASS_BALANCE] = "the mass balance is off by more than 1e-3, so do not trust the "
                              "amounts; shorten `dt` or tighten `tolerance`"};
_Static_assert((int)SVX_WARNING_KINDS + SVX_SCAN_WARNINGS <= (int)SVX_MAX_WARNINGS,
               "a list must have room for all");

void svx_warn(svx_warnings *warnings, svx_warning_kind kind)
{
    svx_warnings_add(warnings, texts[kind]);
}

/* Before mirroring and refining. */
static int64_t scan_edge(const svx_grid *grid, int axis)
{
    return grid->domain.shape[axis] / svx_scan_mirror(grid->scan) / svx_scan_refine(grid->scan);
}

static svx_status take_thumbnail(const svx_grid *grid, svx_thumbnail *thumbnail)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    const int64_t shape[3] = {scan_edge(grid, SVX_Z), scan_edge(grid, SVX_Y),
                              scan_edge(grid, SVX_X)};
    svx_thumbnail_begin(thumbnail, shape, grid->domain.spacing);
    size_t size = svx_thumbnail_size(thumbnail);
    int32_t places[3][SVX_THUMBNAIL_EDGE] = {{0}}, *on_backend = NULL;
    for (int axis = 0; axis < 3; axis++)
        for (int point = 0; point < thumbnail->shape[axis]; point++)
            places[axis][point] =
                (int32_t)svx_thumbnail_place(thumbnail, axis, point) * svx_scan_refine(grid->scan);
    uint8_t *points = SVX_NEW(&scratch, uint8_t, size);
    SVX_TRY(SVX_UPLOAD(&scratch, (const int32_t *)places, sizeof places / sizeof **places,
                       &on_backend));
    SVX_LAUNCH(ctx, probe_lattice, size / (size_t)thumbnail->shape[SVX_X], grid->halo.owned,
               grid->blocks.keys, grid->voxels.view, grid->phase, on_backend,
               on_backend + SVX_THUMBNAIL_EDGE, on_backend + (size_t)2 * SVX_THUMBNAIL_EDGE,
               (size_t)thumbnail->shape[SVX_Y], (size_t)thumbnail->shape[SVX_X], points);
    SVX_TRY(svx_copy(ctx, thumbnail->points, points, size));
    return svx_all_reduce(ctx, SVX_OR, SVX_U8, size, thumbnail->points);
}

svx_status svx_warn_of_sample(svx_warnings *warnings, const svx_grid *grid)
{
    svx_warn_of_edges(warnings, grid->scan.edges);
    if ((grid->outside && grid->outside->voxels > 0) || svx_box_voxels(grid) == 0) return SVX_OK;
    svx_thumbnail thumbnail;
    SVX_TRY(take_thumbnail(grid, &thumbnail));
    svx_warn_of_plug(warnings, &thumbnail);
    return SVX_OK;
}

void svx_warn_of_axes(svx_warnings *warnings, const svx_grid *grid, unsigned axes)
{
    for (int axis = 0; axis < 3; axis++) {
        bool is_solved = axes >> axis & 1;
        if (scan_edge(grid, axis) == 1)
            svx_warn(warnings, is_solved ? SVX_WARN_SHORT_Z + axis : SVX_WARN_SINGLE_SLICE);
        if (is_solved && grid->outside && grid->outside->evenness[axis] < SVX_EVEN_SHARE)
            svx_warn(warnings, SVX_WARN_UNEVEN_SAMPLE);
    }
}

/* In a periodic medium, the last layer and the first differ no more than other neighbours do. */
static svx_status check_seam(const svx_grid *grid, const uint8_t *phase, int axis, bool *stands_out)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t layers = (size_t)grid->domain.shape[axis];
    uint64_t *on_backend = SVX_NEW_ZEROS(&scratch, uint64_t, layers), *changes = NULL;
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, count_changes, grid->halo.owned * SVX_BLOCK_EDGE, grid->blocks,
               grid->voxels.view, phase, axis, on_backend);
    SVX_TRY(SVX_DOWNLOAD(&scratch, on_backend, layers, &changes));
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_U64, layers, changes));
    double within = 0;
    for (size_t layer = 0; layer + 1 < layers; layer++)
        within = fmax(within, (double)changes[layer]);
    /* The root allows for chance in a small image. */
    *stands_out = (double)changes[layers - 1] > 1.25 * within + 2 * sqrt(within);
    return SVX_OK;
}

svx_status svx_warn_of_seams(svx_warnings *warnings, const svx_grid *grid)
{
    SVX_SCRATCH(scratch, grid->ctx);
    const uint8_t *phase = NULL;
    if (grid->phases > 1)
        SVX_TRY(svx_numbering_phases(&scratch, svx_topology_of(grid), &grid->voxels, &phase));
    for (int axis = 0; axis < 3; axis++) {
        bool stands_out = false;
        SVX_TRY(check_seam(grid, phase, axis, &stands_out));
        if (stands_out) svx_warn(warnings, SVX_WARN_SEAM);
    }
    return SVX_OK;
}
