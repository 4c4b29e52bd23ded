#include <math.h>
#include <string.h>

#include <sparvox/diffusion.h>
#include <sparvox/timings.h>

#include "core/context.h"
#include "physics/exact.h"
#include "support/ranks.h"

static const double ONE[] = {1};

static svx_status try_solve(svx_context *ctx, box b, size_t phases, const double *diffusivity,
                            int axis, double tolerance, svx_diffusion_result *out)
{
    svx_grid *grid = NULL;
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_result *result = NULL;
    svx_status status = box_try_grid(ctx, b, &grid);
    if (status == SVX_OK) status = svx_diffusion_create(grid, phases, diffusivity, &diffusion);
    if (status == SVX_OK) status = svx_diffusion_solve(diffusion, axis, tolerance, NULL, &result);
    *out = result ? *result : (svx_diffusion_result){0};
    svx_diffusion_destroy(diffusion);
    svx_grid_destroy(grid);
    return status;
}

static svx_diffusion_result solve(svx_context *ctx, box b, const double *diffusivity, int axis,
                                  double tolerance)
{
    svx_diffusion_result result;
    assert_ok(ctx, try_solve(ctx, b, b.phases, diffusivity, axis, tolerance, &result));
    assert_true(result.error_estimate <= tolerance);
    return result;
}

static void an_open_box_has_the_diffusivity_of_its_phase(void **state)
{
    const int64_t shapes[][3] = {{1, 1, 1}, {1, 1, 2},  {1, 5, 3},
                                 {7, 5, 3}, {8, 16, 9}, {40, 33, 25}};
    const double slow[] = {2.5e-9};
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
        box b = box_noise(box_empty(shapes[k][0], shapes[k][1], shapes[k][2], 1), 1, 0);
        for (int axis = 0; axis < 3; axis++) {
            svx_diffusion_result result = solve(*state, b, slow, axis, 1e-6);
            assert_close(result.d_eff, slow[0], 1e-12);
            assert_close(result.tortuosity, 1, 1e-12);
            assert_int_equal(result.unknowns, b.volume);
        }
    }
}

static void layers_add_in_series_and_in_parallel(void **state)
{
    const double diffusivity[] = {3, 3e-4, 0.2};
    box b = box_empty(30, 21, 19, 3);
    double mean = 0, resistance = 0;
    for (size_t v = 0; v < b.volume; v++) {
        b.label[v] = (uint8_t)(1 + box_coordinate(b, v, 0) / 3 % 3);
        mean += diffusivity[b.label[v] - 1] / (double)b.volume;
        resistance += 1 / diffusivity[b.label[v] - 1] / (double)b.volume;
    }
    svx_diffusion_result across = solve(*state, b, diffusivity, SVX_Z, 1e-9);
    assert_close(across.d_eff, 1 / resistance, 1e-9);
    assert_close(across.tortuosity, mean * resistance, 1e-9);
    assert_close(solve(*state, b, diffusivity, SVX_X, 1e-9).d_eff, mean, 1e-9);
}

static void a_blocked_axis_is_a_result(void **state)
{
    box b = box_empty(20, 9, 12, 1);
    svx_diffusion_result result = solve(*state, b, ONE, SVX_Z, 1e-6);
    assert_true(result.d_eff == 0 && result.volume_fraction == 0);
    b = box_noise(b, 1, 0);
    memset(b.label + box_index(b, 8, 0, 0), 0, box_index(b, 1, 0, 0));
    result = solve(*state, b, ONE, SVX_Z, 1e-6);
    assert_true(result.d_eff == 0 && isinf(result.tortuosity) && result.unknowns == 0);
    assert_close(result.volume_fraction, 0.95, 1e-15);
}

/* One path, so every level shrinks by only two. Its resistance is its length. */
static void a_long_snake_is_resistors_in_series(void **state)
{
    box b = box_empty(1, 121, 150, 1);
    double length = 0;
    for (int64_t y = 0; y < b.shape[1]; y++) {
        for (int64_t x = 0; x < b.shape[2]; x++) {
            bool at_turn = x == (y % 4 < 2 ? 0 : b.shape[2] - 1);
            length += b.label[box_index(b, 0, y, x)] = y % 2 == 1 || at_turn;
        }
    }
    /* The work vectors are floats, and the tighter tolerance lies far below their rounding. */
    for (int digits = 6; digits <= 10; digits += 4) {
        double tolerance = pow(10, -digits);
        assert_close(solve(*state, b, ONE, SVX_Y, tolerance).d_eff, 121.0 / 150 / length,
                     tolerance);
    }
}

/* Across ranks these never merge, and there are too many for a level that is gathered as a rule. */
static void many_separate_crooked_channels(void **state)
{
    enum { DEPTH = 24, HEIGHT = 400, WIDTH = 600 };
    box b = box_empty(DEPTH, HEIGHT, WIDTH, 1);
    for (int64_t y = 0; y < HEIGHT; y += 2)
        for (int64_t x = 0; x < WIDTH; x += 3)
            for (int64_t z = 0; z <= DEPTH; z++)
                b.label[z < 10 ? box_index(b, z, y, x) : box_index(b, z - 1, y, x + 1)] = 1;
    assert_close(solve(*state, b, ONE, SVX_Z, 1e-6).d_eff, DEPTH / (6.0 * (DEPTH + 1)), 1e-6);
}

/* Each is a separate row on every rank that it crosses, so only aggregation across ranks joins
 * them. Coarsening harder within a rank would span the poorly conducting stretches, and hide the
 * error. */
static void channels_that_cross_all_ranks_are_not_gathered(void **state)
{
    svx_context *ctx = *state;
    bool on_cpu = svx_context_backend(ctx) == SVX_BACKEND_CPU;
    const int64_t edge = on_cpu ? 64 : 384, depth = on_cpu ? 192 : 768;
    const int64_t most_gathered = on_cpu ? 5000 : 200000;
    const double diffusivity[] = {1, 1e-7};
    box b = box_empty(depth, edge, edge, 2);
    for (int64_t z = 0; z < depth; z++)
        for (int64_t y = 0; y < edge; y++)
            for (int64_t x = y % 2; x < edge; x += 2)
                b.label[box_index(b, z, y, x)] = 1 + ((z + 3 * x + 5 * y) / 16 % 3 == 0);
    assert_ok(ctx, svx_timings_start(ctx));
    svx_diffusion_result result = solve(ctx, b, diffusivity, SVX_Z, 1e-6);
    assert_close(result.d_eff, 0.5 / (2.0 / 3 + 1e7 / 3), 1e-6);
    assert_in_range(result.iterations, 1, 20);

    size_t count = 0;
    const svx_timing *timings = NULL;
    assert_ok(ctx, svx_timings_get(ctx, &count, &timings));
    for (const svx_timing *t = timings; t < timings + count && ctx->ranks > 1; t++)
        assert_true(t->exchanges > 0 || t->rows <= most_gathered);
}

static void check_against_elimination(svx_context *ctx, box b, const double *diffusivity, int axis)
{
    const size_t *component = box_components(b);
    const unsigned *faces = box_faces(b, component);
    int64_t percolating = 0;
    for (size_t v = 0; v < b.volume; v++)
        percolating += b.label[v] && (faces[component[v]] >> 2 * axis & 3) == 3;

    double exact = exact_d_eff(b, diffusivity, axis);
    const double tolerances[] = {SVX_MAX_TOLERANCE, 1e-3, 1e-6, 1e-8, SVX_MIN_TOLERANCE};
    for (size_t k = 0; k < sizeof tolerances / sizeof *tolerances; k++) {
        svx_diffusion_result result = solve(ctx, b, diffusivity, axis, tolerances[k]);
        assert_close(result.d_eff, exact, tolerances[k]);
        assert_int_equal(result.unknowns, percolating);
    }
}

static void noise_is_within_each_tolerance(void **state)
{
    const double fills[] = {0.34, 0.4, 0.8};
    for (int k = 0; k < 3; k++)
        check_against_elimination(*state, box_noise(box_empty(26, 17, 15, 1), fills[k], 7), ONE, k);
}

static box grains(uint64_t seed)
{
    box b = box_noise(box_empty(22, 15, 13, 1), 1, 0);
    b.phases = 3;
    return box_balls(box_balls(box_balls(b, 2, 20, 3, seed), 3, 12, 2.5, seed + 1), 0, 6, 3,
                     seed + 2);
}

static void phases_are_within_each_tolerance_at_any_contrast(void **state)
{
    const double diffusivities[][3] = {{1, 0.5, 0.1},
                                       {1e-4, 1, 1e-2},
                                       {1, 1e-6, 1e-3},
                                       {1e-6, 1e-6, 1},
                                       {1, SVX_MAX_CONTRAST, 1e3},
                                       {7e-30, 7e-30, 7e-30}};
    for (uint64_t k = 0; k < sizeof diffusivities / sizeof *diffusivities; k++)
        check_against_elimination(*state, grains(10 * k), diffusivities[k], (int)k % 3);
}

/* Islands within islands, where a hidden slow mode would fool the estimate of the error. */
static void nested_phases_far_apart_converge_steadily(void **state)
{
    const double diffusivity[] = {1 / SVX_MAX_CONTRAST, 1e-3, 1};
    for (uint64_t seed = 0; seed < 6; seed++) {
        box b = box_noise(box_empty(200, 1, 100, 1), 1, 0);
        b.phases = 3;
        b = box_balls(box_balls(box_balls(b, 2, 600, 2.5, seed), 3, 600, 1.6, seed + 10), 0, 300,
                      2.2, seed + 20);
        svx_diffusion_result result = solve(*state, b, diffusivity, SVX_Z, 1e-6);
        assert_close(result.d_eff, exact_d_eff(b, diffusivity, SVX_Z), 1e-6);
        assert_in_range(result.iterations, 1, 20);
    }
}

/* Rounding in the fast layers adds up over their number, and must not pass for flux. */
static void many_thin_layers_at_the_largest_contrast(void **state)
{
    const double diffusivity[] = {1, 1 / SVX_MAX_CONTRAST};
    box layers = box_empty(4, 4, 4000, 2), squares = box_empty(4000, 1, 3, 2);
    for (size_t v = 0; v < layers.volume; v++)
        layers.label[v] = (uint8_t)(1 + box_coordinate(layers, v, SVX_X) / 5 % 2);
    for (size_t v = 0; v < squares.volume; v++)
        squares.label[v] = (uint8_t)(1 + box_coordinate(squares, v, SVX_Z) / 3 % 2);
    assert_close(solve(*state, layers, diffusivity, SVX_X, 1e-6).d_eff, 2 / (1 + SVX_MAX_CONTRAST),
                 1e-6);
    assert_close(solve(*state, squares, diffusivity, SVX_Z, 1e-6).d_eff,
                 exact_d_eff(squares, diffusivity, SVX_Z), 1e-6);
}

/* In single precision, rounding inside the fast layers would hide the slowest modes. */
static void thick_layers_at_the_largest_contrast(void **state)
{
    const double diffusivity[] = {1, 1 / SVX_MAX_CONTRAST};
    box b = box_empty(4, 4, 4000, 2);
    for (size_t v = 0; v < b.volume; v++)
        b.label[v] = (uint8_t)(1 + box_coordinate(b, v, SVX_X) / 200 % 2);
    svx_diffusion_result result = solve(*state, b, diffusivity, SVX_X, 1e-6);
    assert_close(result.d_eff, 2 / (1 + SVX_MAX_CONTRAST), 1e-6);
    assert_in_range(result.iterations, 1, 20);
}

/* On a coarse level the plate has only a shift, and each pillar is connected to nothing else. */
static void a_plate_with_pillars(void **state)
{
    box tile = box_empty(32, 3, 3, 1);
    for (size_t v = 0; v < tile.volume; v++) tile.label[v] = v < 9 || v % 9 == 4;
    box b = box_empty(32, 96, 96, 1);
    for (size_t v = 0; v < b.volume; v++)
        b.label[v] =
            tile.label[box_index(tile, box_coordinate(b, v, SVX_Z), box_coordinate(b, v, SVX_Y) % 3,
                                 box_coordinate(b, v, SVX_X) % 3)];
    assert_close(solve(*state, b, ONE, SVX_Z, 1e-6).d_eff, exact_d_eff(tile, ONE, SVX_Z), 1e-6);
}

static void tiny_boxes_run_out_of_directions(void **state)
{
    const double diffusivity[] = {1, 1e-3};
    for (uint64_t seed = 0; seed < 24; seed++) {
        box b = box_noise(box_empty(2 + (int64_t)seed % 2, 1 + (int64_t)seed / 16, 1, 2), 1, seed);
        assert_close(solve(*state, b, diffusivity, SVX_Z, 1e-6).d_eff,
                     exact_d_eff(b, diffusivity, SVX_Z), 1e-6);
    }
}

/* Large enough that the first coarse levels stay spread over the ranks. */
static void mirroring_changes_neither_the_answer_nor_much_the_iterations(void **state)
{
    const double diffusivity[] = {1e-4, 1, 1e-2};
    box pores = box_balls(box_noise(box_empty(22, 15, 13, 1), 1, 0), 0, 30, 3, 3),
        mixed = grains(4);
    svx_diffusion_result result = solve(*state, box_mirrored(pores, 7), ONE, SVX_Z, 1e-6);
    assert_close(result.d_eff, exact_d_eff(pores, ONE, SVX_Z), 1e-6);
    assert_in_range(result.iterations, 1, 12);
    result = solve(*state, box_mirrored(mixed, 5), diffusivity, SVX_X, 1e-6);
    assert_close(result.d_eff, exact_d_eff(mixed, diffusivity, SVX_X), 1e-6);
    assert_in_range(result.iterations, 1, 20);
}

static void a_solve_repeats_bit_for_bit_on_any_number_of_threads(void **state)
{
    svx_context *ctx = *state;
    const double diffusivity[] = {1e-3, 1, 0.3};
    box b = box_mirrored(grains(5), 3);
    svx_diffusion_result first = solve(ctx, b, diffusivity, SVX_Y, 1e-6);
    int threads = ctx->threads;
    if (ctx->ranks == 1) ctx->threads = threads == 1 ? 2 : 1;
    svx_diffusion_result again = solve(ctx, b, diffusivity, SVX_Y, 1e-6);
    ctx->threads = threads;
    assert_true(first.d_eff == again.d_eff && first.error_estimate == again.error_estimate);
}

static void bad_arguments_are_refused_on_every_rank(void **state)
{
    svx_context *ctx = *state;
    box b = box_noise(box_empty(4, 4, 4, 2), 1, 0);
    svx_diffusion_result result;
    const double good[] = {1, 2}, bad[] = {0, -1, NAN, INFINITY, 2 * SVX_MAX_CONTRAST};
    for (size_t k = 0; k < sizeof bad / sizeof *bad; k++) {
        const double last_rank_only[] = {1, ctx->rank == ctx->ranks - 1 ? bad[k] : 2};
        assert_status(ctx, try_solve(ctx, b, 2, last_rank_only, 0, 1e-6, &result),
                      SVX_ERR_ARGUMENT);
        assert_status(ctx, try_solve(ctx, b, 2, good, 0, bad[k], &result), SVX_ERR_ARGUMENT);
    }
    assert_status(ctx, try_solve(ctx, b, 1, good, 0, 1e-6, &result), SVX_ERR_ARGUMENT);
    assert_status(ctx, try_solve(ctx, b, 2, good, 3, 1e-6, &result), SVX_ERR_ARGUMENT);
}

static void each_allocation_may_fail_on_one_rank_without_a_hang_or_a_leak(void **state)
{
    svx_context *ctx = *state;
    const double diffusivity[] = {1e-2, 1, 0.3};
    box b = grains(6);
    svx_diffusion_result result;
    size_t held = ctx->allocations, failures = 0;
    for (uint8_t failed = true; failed; failures++) {
        ctx->failing_allocation = ctx->rank == ctx->ranks / 2 ? failures + 1 : 0;
        svx_status status = try_solve(ctx, b, 3, diffusivity, SVX_Z, 1e-6, &result);
        failed = ctx->failing_allocation == 0;
        ctx->failing_allocation = 0;
        test_all_reduce(ctx, SVX_MIN, SVX_U8, 1, &failed);
        assert_status(ctx, status, failed ? SVX_ERR_MEMORY : SVX_OK);
        assert_int_equal(ctx->allocations, held);
    }
    assert_true(failures > 100);
    assert_close(result.d_eff, exact_d_eff(b, diffusivity, SVX_Z), 1e-6);
}

TEST_MAIN(TEST(an_open_box_has_the_diffusivity_of_its_phase),
          TEST(layers_add_in_series_and_in_parallel), TEST(a_blocked_axis_is_a_result),
          TEST(a_long_snake_is_resistors_in_series), TEST(many_separate_crooked_channels),
          TEST(noise_is_within_each_tolerance),
          TEST(phases_are_within_each_tolerance_at_any_contrast),
          TEST(nested_phases_far_apart_converge_steadily),
          TEST(many_thin_layers_at_the_largest_contrast),
          TEST(thick_layers_at_the_largest_contrast), TEST(a_plate_with_pillars),
          TEST(tiny_boxes_run_out_of_directions),
          TEST(mirroring_changes_neither_the_answer_nor_much_the_iterations),
          TEST(a_solve_repeats_bit_for_bit_on_any_number_of_threads),
          TEST(bad_arguments_are_refused_on_every_rank),
          TEST(each_allocation_may_fail_on_one_rank_without_a_hang_or_a_leak),
          TEST(channels_that_cross_all_ranks_are_not_gathered))
