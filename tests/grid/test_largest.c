#include <stdlib.h>
#include <string.h>

#include <sparvox/field.h>

#include "grid/model.h"
#include "support/box.h"

/* Compares voxels in the grid's order: by the Morton order of their blocks, then as in a C array.
 */
static int by_place(const int64_t a[3], const int64_t b[3])
{
    for (int bit = 21; bit >= 3; bit--)
        for (int axis = 0; axis < 3; axis++)
            if ((a[axis] ^ b[axis]) >> bit & 1) return a[axis] >> bit & 1 ? 1 : -1;
    for (int axis = 0; axis < 3; axis++)
        if (a[axis] != b[axis]) return a[axis] > b[axis] ? 1 : -1;
    return 0;
}

static int by_size(const void *left, const void *right)
{
    const svx_component *a = left, *b = right;
    if (a->voxels != b->voxels) return a->voxels > b->voxels ? -1 : 1;
    return by_place(a->first, b->first);
}

/* One entry per voxel of the box: the components in order, and then zeros. */
static svx_component *by_flood_fill(box b)
{
    const size_t *name = box_components(b);
    const unsigned *faces = box_faces(b, name);
    svx_component *all = test_host(b.volume * sizeof *all);
    for (size_t voxel = 0; voxel < b.volume; voxel++) {
        if (name[voxel] == SIZE_MAX) continue;
        svx_component *component = &all[name[voxel]];
        int64_t place[3];
        for (int axis = 0; axis < 3; axis++) place[axis] = box_coordinate(b, voxel, axis);
        if (component->voxels++ == 0 || by_place(place, component->first) < 0)
            memcpy(component->first, place, sizeof place);
        component->faces = faces[name[voxel]];
    }
    qsort(all, b.volume, sizeof *all, by_size);
    return all;
}

static int by_first_voxel(const void *left, const void *right)
{
    return by_place(((const svx_component *)left)->first, ((const svx_component *)right)->first);
}

static void check_labels(svx_context *ctx, svx_grid *grid, box b, svx_component *all)
{
    size_t count = 0, owned = svx_grid_owned(grid);
    while (count < b.volume && all[count].voxels > 0) count++;
    qsort(all, count, sizeof *all, by_first_voxel);
    const size_t *name = box_components(b);
    int32_t *want = test_host(b.volume * sizeof *want), *got = test_host(owned * sizeof *got);
    for (size_t k = 0; k < count; k++)
        want[name[box_index(b, all[k].first[0], all[k].first[1], all[k].first[2])]] =
            (int32_t)k + 1;

    svx_field *labels = NULL;
    int64_t found = -1;
    svx_point *points = test_host(owned * sizeof *points);
    assert_ok(ctx, svx_field_create(grid, "labels", SVX_I32, 0, &labels));
    assert_ok(ctx, svx_field_label_components(labels, &found));
    assert_int_equal(found, count);
    assert_ok(ctx, svx_grid_points(grid, owned, points));
    assert_ok(ctx, svx_field_read(labels, got));
    for (size_t i = 0; i < owned; i++)
        assert_int_equal(got[i], want[name[box_index(b, points[i].z, points[i].y, points[i].x)]]);

    assert_ok(ctx, svx_field_create(grid, "bytes", SVX_U8, 0, &labels));
    assert_status(ctx, svx_field_label_components(labels, NULL),
                  count > 255 ? SVX_ERR_LIMIT : SVX_OK);
}

static void check(svx_context *ctx, box b)
{
    svx_component *want = by_flood_fill(b);
    svx_grid *grid = box_grid(ctx, b);
    const size_t ks[] = {0, 1, 50, b.volume};
    for (size_t i = 0; i < sizeof ks / sizeof *ks; i++) {
        svx_component *got = memset(test_host(ks[i] * sizeof *got), 0xa5, ks[i] * sizeof *got);
        assert_ok(ctx, svx_grid_largest_components(grid, ks[i], got));
        assert_memory_equal(got, want, ks[i] * sizeof *got);
    }
    check_labels(ctx, grid, b, want);
    svx_grid_destroy(grid);
}

/* From lone voxels, which all tie, through the percolation threshold to one giant component. */
static void noise_matches_a_flood_fill(void **state)
{
    static const double fills[] = {0, 0.002, 0.2, 0.31, 0.6, 1};
    for (size_t i = 0; i < sizeof fills / sizeof *fills; i++)
        check(*state, box_noise(box_empty(27, 35, 20, 2), fills[i], i));
}

/* Mirror images have the same size, and lie on different ranks. */
static void equal_components_come_in_the_grid_s_order(void **state)
{
    check(*state, box_mirrored(box_balls(box_empty(19, 17, 21, 1), 1, 7, 3.2, 1), 2));
}

static void ranks_may_own_nothing(void **state)
{
    check(*state, box_noise(box_empty(4, 5, 6, 1), 0.3, 2));
}

static void components_join_around_periodic_axes(void **state)
{
    box b = box_noise(box_empty(13, 9, 23, 1), 0.25, 4);
    b.periodic[SVX_Z] = b.periodic[SVX_X] = true;
    check(*state, b);
}

static svx_status label(void *field)
{
    return svx_field_label_components(field, NULL);
}

static void each_allocation_of_a_labelling_may_fail(void **state)
{
    svx_grid *grid = box_grid(*state, box_noise(box_empty(20, 9, 9, 1), 0.4, 3));
    svx_field *labels = NULL;
    assert_ok(*state, svx_field_create(grid, "labels", SVX_F32, 0, &labels));
    assert_true(fail_each_allocation(*state, label, NULL, labels) > 5);
    svx_grid_destroy(grid);
}

static void one_rank_s_mistake_fails_all(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = box_grid(ctx, box_noise(box_empty(20, 9, 9, 1), 0.3, 3));
    svx_component one;
    assert_status(ctx, svx_grid_largest_components(grid, 1, svx_context_rank(ctx) ? &one : NULL),
                  SVX_ERR_ARGUMENT);
    svx_grid_destroy(grid);
}

TEST_MAIN(TEST(noise_matches_a_flood_fill), TEST(equal_components_come_in_the_grid_s_order),
          TEST(ranks_may_own_nothing), TEST(components_join_around_periodic_axes),
          TEST(each_allocation_of_a_labelling_may_fail), TEST(one_rank_s_mistake_fails_all))
