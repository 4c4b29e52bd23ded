#include <stdlib.h>

#include "grid/places.h"
#include "src/grid/gather_table.h"

static uint64_t interleave(int64_t z, int64_t y, int64_t x)
{
    uint64_t key = 0;
    for (int bit = 20; bit >= 0; bit--)
        key = key << 3 | (uint64_t)((z >> bit & 1) << 2 | (y >> bit & 1) << 1 | (x >> bit & 1));
    return key;
}

static void keys_are_morton_codes_of_signed_coordinates(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 1000; trial++) {
        int64_t at[3];
        for (int axis = 0; axis < 3; axis++) at[axis] = (int64_t)(test_random(&seed) >> 43);
        uint64_t key =
            svx_block_key(at[0] - SVX_KEY_BIAS, at[1] - SVX_KEY_BIAS, at[2] - SVX_KEY_BIAS);
        assert_int_equal(key, interleave(at[0], at[1], at[2]));
        for (int axis = 0; axis < 3; axis++)
            assert_int_equal(svx_block_origin(key, axis), 8 * (at[axis] - SVX_KEY_BIAS));
    }
}

static uint64_t order_of(box b, size_t voxel)
{
    int64_t z = box_coordinate(b, voxel, 0), y = box_coordinate(b, voxel, 1);
    int64_t x = box_coordinate(b, voxel, 2);
    return interleave(z / 8, y / 8, x / 8) << 9 | (uint64_t)(z % 8 * 64 + y % 8 * 8 + x % 8);
}

static int compare(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void check_order_and_balance(const svx_grid *grid, box b, const size_t *places)
{
    uint64_t *order = test_host(b.volume * sizeof *order);
    size_t active = 0;
    for (size_t v = 0; v < b.volume; v++)
        if (b.label[v]) order[active++] = order_of(b, v);
    qsort(order, active, sizeof *order, compare);

    const svx_exchange *halo = &grid->voxels.halo;
    assert_int_equal(halo->total, active);
    assert_true(llabs((int64_t)halo->owned - halo->total / grid->ctx->ranks) <= 512);
    for (size_t i = 0; i < halo->owned; i++)
        assert_int_equal(order_of(b, places[i]), order[(size_t)halo->first + i]);
}

static void check_halo(const svx_grid *grid, box b, const size_t *places)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    const svx_exchange *halo = &grid->voxels.halo;
    size_t size = svx_exchange_size(halo), *field = test_backend(ctx, size * sizeof *field);
    assert_ok(ctx, svx_copy(ctx, field, places, halo->owned * sizeof *field));
    assert_ok(ctx, svx_exchange_fill(halo, sizeof *field, field));
    assert_memory_equal(test_download(ctx, field, size * sizeof *field), places,
                        size * sizeof *field);
    if (b.phases == 1) return;

    const uint8_t *phase = NULL;
    assert_ok(ctx, svx_numbering_phases(&scratch, svx_topology_of(grid), &grid->voxels, &phase));
    phase = test_download(ctx, phase, size);
    for (size_t i = 0; i < size; i++) assert_int_equal(phase[i] + 1, b.label[places[i]]);
}

static void check_gather_table(const svx_grid *grid, box b, const size_t *places)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_gather_table gather;
    assert_ok(ctx, svx_gather_table_create(&scratch, svx_topology_of(grid), &grid->voxels,
                                           &grid->voxels, &gather));
    size_t chunks = svx_gather_chunks(gather);
    gather.chunks = test_download(ctx, gather.chunks, chunks * sizeof(svx_chunk));
    svx_chunk last = chunks ? gather.chunks[chunks - 1] : (svx_chunk){0};
    gather.rim = test_download(ctx, gather.rim, (last.rim + last.rim_size) * sizeof(uint32_t));
    for (int axis = 0; axis < 3; axis++)
        gather.slots[axis] = test_download(ctx, gather.slots[axis], gather.rows * sizeof(uint32_t));
    assert_true(gather.most_slots <= SVX_MAX_SLOTS);

    for (size_t row = 0; row < gather.rows; row++) {
        for (int dir = 0; dir < SVX_DIRECTIONS; dir++) {
            size_t beside = box_beside(b, places[row], dir);
            uint32_t slot = svx_slot(svx_slots_of(gather, row), dir);
            if (beside == SIZE_MAX || !b.label[beside]) {
                assert_int_equal(slot, SVX_SLOT_CLOSED);
            } else {
                assert_in_range(slot, SVX_SLOT_WINDOW, gather.most_slots - 1);
                uint32_t source = svx_source_in(gather, gather.chunks[row / SVX_CHUNK_ROWS], slot);
                assert_int_equal(places[source], beside);
            }
        }
    }
}

static void check_ghosts(const svx_grid *grid, box b, const size_t *places)
{
    const svx_exchange *halo = &grid->voxels.halo;
    bool *wanted = test_host(b.volume), *held = test_host(b.volume);
    for (size_t i = 0; i < halo->owned; i++)
        for (int k = 0; k < 27; k++) {
            size_t beside = box_step(b, places[i], k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1);
            if (beside != SIZE_MAX) wanted[beside] = b.label[beside];
        }
    for (size_t i = 0; i < svx_exchange_size(halo); i++) held[places[i]] = true;
    assert_memory_equal(held, wanted, b.volume);
}

static void check_grid(svx_context *ctx, box b)
{
    svx_grid *grid = box_grid(ctx, b);
    size_t count = 0;
    const size_t *places =
        places_of(grid, b, grid->voxels.view.masks, svx_exchange_size(&grid->halo), &count);
    assert_int_equal(count, svx_exchange_size(&grid->voxels.halo));
    check_order_and_balance(grid, b, places);
    check_ghosts(grid, b, places);
    check_halo(grid, b, places);
    check_gather_table(grid, b, places);
    svx_grid_destroy(grid);
}

static void a_grid_may_be_empty(void **state)
{
    check_grid(*state, box_empty(9, 9, 9, 1));
}

static void one_block_leaves_the_other_ranks_with_nothing(void **state)
{
    check_grid(*state, box_noise(box_empty(1, 1, 1, 1), 1, 0));
    check_grid(*state, box_noise(box_empty(7, 8, 3, 2), 0.7, 1));
}

static void noise_of_any_density_with_many_phases(void **state)
{
    check_grid(*state, box_noise(box_empty(70, 41, 57, 1), 0.004, 2));
    check_grid(*state, box_noise(box_empty(33, 25, 47, 3), 0.3, 3));
    check_grid(*state, box_noise(box_empty(17, 40, 24, SVX_MAX_PHASES), 1, 4));
}

static void voxels_crowded_into_one_corner_are_still_balanced(void **state)
{
    check_grid(*state, box_balls(box_noise(box_empty(64, 50, 70, 1), 0.001, 5), 1, 1, 20, 6));
}

static void axes_of_any_length_close_into_rings(void **state)
{
    const int64_t edges[] = {1, 2, 7, 8, 9, 21, 16};
    for (unsigned k = 0; k < 14; k++) {
        box b = box_empty(edges[k % 7], edges[(k + 1 + k / 7) % 7], edges[(k + 4) % 7], 1);
        check_grid(*state, box_wrapped(box_noise(b, 0.5, k), k < 7 ? 7 : k - 6));
    }
}

TEST_MAIN(TEST(axes_of_any_length_close_into_rings),
          TEST(keys_are_morton_codes_of_signed_coordinates), TEST(a_grid_may_be_empty),
          TEST(one_block_leaves_the_other_ranks_with_nothing),
          TEST(noise_of_any_density_with_many_phases),
          TEST(voxels_crowded_into_one_corner_are_still_balanced))
