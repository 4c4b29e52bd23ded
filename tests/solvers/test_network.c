/* Networks whose conductivity differs from face to face of a voxel. */
#include <math.h>

#include "grid/places.h"
#include "src/solvers/network/system.h"

static const double face_value[SVX_DIRECTIONS] = {1, -2, 3, 0.5, -1, 2};

/* From 1e-3 to 1, between the centre of `voxel` and its face `dir`. */
static double conductivity(size_t voxel, int dir)
{
    uint64_t seed = SVX_DIRECTIONS * voxel + (size_t)dir;
    return pow(1e-3, test_uniform(&seed));
}

static double shift_of(size_t voxel)
{
    return 0.01 * (double)(1 + voxel % 3);
}

/* The solution on the whole box. Collective. */
static double *solve(svx_context *ctx, box b, unsigned dirichlet_faces, svx_units *units)
{
    svx_grid *grid = box_grid(ctx, b);
    const uint64_t *masks = grid->voxels.view.masks;
    size_t count = 0, *places = places_of(grid, b, masks, grid->halo.owned, &count);
    size_t bytes = count * sizeof(double);
    double *values = test_host(bytes);
    assert_ok(ctx, svx_units_choose(grid, 1e-3, 1, units));
    svx_medium medium = {.units = *units, .dirichlet_faces = dirichlet_faces};
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++) {
        for (size_t i = 0; i < count; i++) values[i] = conductivity(places[i], dir);
        medium.of_face[dir] = test_upload(ctx, values, bytes);
    }
    for (size_t i = 0; i < count; i++) values[i] = shift_of(places[i]);
    medium.shift = test_upload(ctx, values, bytes);
    for (size_t i = 0; i < count; i++) values[i] = 0.01;
    double *source = test_upload(ctx, values, bytes), *x = test_upload(ctx, values, bytes);

    svx_system system = {0};
    svx_cg_result result;
    assert_ok(ctx, svx_system_connect(&system, grid, masks, &medium));
    assert_ok(ctx, svx_system_prepare(&system, SVX_F64));
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++) system.schur.dirichlet[dir] = face_value[dir];
    for (int colour = 0; colour < SVX_COLOURS; colour++)
        svx_network_gather(&system.network, colour, source, 1, system.source[colour]);
    svx_network_gather(&system.network, SVX_BLACK, x, 1, system.cg.solution);
    assert_ok(ctx, svx_cg_minimise(&system.cg, (svx_errors){.solution = 1e-10}, NULL, &result));
    svx_system_scatter(&system, 1, x);
    svx_system_release(&system);
    svx_grid_destroy(grid);

    double *whole = test_host(b.volume * sizeof *whole), *own = test_download(ctx, x, bytes);
    for (size_t i = 0; i < count; i++) whole[places[i]] = own[i];
    assert_ok(ctx, svx_all_reduce(ctx, SVX_SUM, SVX_F64, b.volume, whole));
    return whole;
}

static void check_equations(svx_context *ctx, box b, unsigned dirichlet_faces)
{
    svx_units units;
    const double *x = solve(ctx, b, dirichlet_faces, &units);
    for (size_t v = 0; v < b.volume; v++) {
        if (!b.label[v]) continue;
        double outflow = shift_of(v) * x[v];
        for (int dir = 0; dir < SVX_DIRECTIONS; dir++) {
            size_t w = box_beside(b, v, dir);
            double along = units.along[dir / 2], own = conductivity(v, dir);
            if (w == SIZE_MAX && dirichlet_faces >> dir & 1)
                outflow += 2 * along * own * (x[v] - face_value[dir]);
            else if (w != SIZE_MAX && b.label[w])
                outflow += 2 * along / (1 / own + 1 / conductivity(w, dir ^ 1)) * (x[v] - x[w]);
        }
        assert_close(outflow, 0.01, 1e-6);
    }
}

static void each_face_has_its_own_conductance(void **state)
{
    box b = box_noise(box_empty(17, 12, 19, 1), 0.8, 1);
    check_equations(*state, b, 0);
    check_equations(*state, b, 0x1b);
    for (int axis = 0; axis < 3; axis++) b.spacing[axis] = 1 + axis;
    check_equations(*state, b, 0x26);
}

static void faces_keep_their_conductance_across_odd_and_even_periods(void **state)
{
    for (unsigned axes = 1; axes < 8; axes++) {
        box b = box_wrapped(box_noise(box_empty(9, 10 + axes % 2, 17, 1), 0.8, axes), axes);
        check_equations(*state, b, axes & 1 ? 0 : 0x03);
    }
}

static void ranks_without_voxels_take_part(void **state)
{
    check_equations(*state, box_noise(box_empty(3, 4, 5, 1), 1, 0), 0x3f);
}

TEST_MAIN(TEST(each_face_has_its_own_conductance),
          TEST(faces_keep_their_conductance_across_odd_and_even_periods),
          TEST(ranks_without_voxels_take_part))
