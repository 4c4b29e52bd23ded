#include "grid/places.h"
#include "src/grid/components/components.h"

static void check_selection(const svx_components *components, box b, const size_t *component,
                            const unsigned *faces, unsigned wanted)
{
    const svx_grid *grid = components->grid;
    uint64_t *masks = test_backend(grid->ctx, svx_grid_owned_words(grid) * sizeof *masks);
    svx_components_select(components, wanted, masks);
    size_t count = 0, *places = places_of(grid, b, masks, grid->halo.owned, &count);
    uint8_t *selected = test_host(b.volume);
    for (size_t i = 0; i < count; i++) selected[places[i]] = 1;
    assert_ok(grid->ctx, svx_all_reduce(grid->ctx, SVX_SUM, SVX_U8, b.volume, selected));
    for (size_t v = 0; v < b.volume; v++)
        assert_int_equal(selected[v], b.label[v] && (faces[component[v]] & wanted) == wanted);
}

/* Compares how many components there are of each size. */
static void check_sizes(const svx_components *components, box b, const size_t *component)
{
    svx_context *ctx = components->grid->ctx;
    size_t pieces = components->halo.owned, bytes = (b.volume + 1) * sizeof(uint64_t);
    uint64_t *size = test_host(bytes), *want = test_host(bytes), *got = test_host(bytes);
    for (size_t v = 0; v < b.volume; v++)
        if (b.label[v]) size[component[v]]++;
    for (size_t v = 0; v < b.volume; v++) want[size[v]]++;
    const uint64_t *voxels = test_download(ctx, components->voxels, pieces * sizeof *voxels);
    for (size_t piece = 0; piece < pieces; piece++) got[voxels[piece]]++;
    assert_ok(ctx, svx_all_reduce(ctx, SVX_SUM, SVX_U64, b.volume + 1, got));
    assert_memory_equal(got + 1, want + 1, b.volume * sizeof *got);
}

static void check_components(svx_context *ctx, box b)
{
    SVX_SCRATCH(scratch, ctx);
    svx_grid *grid = box_grid(ctx, b);
    svx_components components;
    assert_ok(ctx, svx_components_create(&scratch, grid, &components));
    const size_t *component = box_components(b);
    const unsigned *faces = box_faces(b, component), wanted[] = {0, 0x03, 0x0c, 0x30, 0x01, 0x28};
    for (size_t k = 0; k < sizeof wanted / sizeof *wanted; k++)
        check_selection(&components, b, component, faces, wanted[k]);
    check_sizes(&components, b, component);
    svx_grid_destroy(grid);
}

static void noise_below_at_and_above_the_percolation_threshold(void **state)
{
    const double fills[] = {0, 0.1, 0.31, 0.34, 0.6, 1};
    for (uint64_t k = 0; k < sizeof fills / sizeof *fills; k++)
        check_components(*state, box_noise(box_empty(35, 40, 27, 1), fills[k], k));
    check_components(*state, box_noise(box_empty(3, 1, 5, 1), 0.6, 9));
}

static void edges_and_corners_do_not_connect(void **state)
{
    box b = box_empty(17, 16, 18, 1);
    for (size_t v = 0; v < b.volume; v++)
        b.label[v] =
            (box_coordinate(b, v, 0) + box_coordinate(b, v, 1) + box_coordinate(b, v, 2)) % 2;
    check_components(*state, b);
}

static void a_snake_that_crosses_the_ranks_many_times_is_one_component(void **state)
{
    box b = box_empty(1, 401, 300, 1);
    for (int64_t y = 0; y < b.shape[1]; y++)
        for (int64_t x = 0; x < b.shape[2]; x++)
            b.label[box_index(b, 0, y, x)] = y % 2 == 0 || x == (y % 4 == 1 ? b.shape[2] - 1 : 0);
    check_components(*state, b);
    b.label[box_index(b, 0, 200, 77)] = 0;
    check_components(*state, b);
}

static void components_join_round_periodic_axes(void **state)
{
    for (unsigned axes = 1; axes < 8; axes++)
        check_components(*state,
                         box_wrapped(box_noise(box_empty(19, 3 + axes, 26, 1), 0.3, axes), axes));
}

TEST_MAIN(TEST(components_join_round_periodic_axes),
          TEST(noise_below_at_and_above_the_percolation_threshold),
          TEST(edges_and_corners_do_not_connect),
          TEST(a_snake_that_crosses_the_ranks_many_times_is_one_component))
