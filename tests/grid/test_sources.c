/* Grids from points, arrays and functions, and their fields' values by coordinate. */
#include <sparvox/halo.h>

#include "grid/model.h"
#include "support/ranks.h"

static const svx_domain domains[] = {
    {.shape = {0, 0, 0}},
    {.shape = {9, 17, 26}},
    {.shape = {1, 1, 1}},
    {.shape = {13, 0, 7}, .periodic = {true, false, true}},
    {.shape = {2, 9, 8}, .periodic = {true, true, true}},
};
enum { DOMAINS = sizeof domains / sizeof *domains, OPEN_EDGE = 21 };
static const double fills[] = {0, 0.01, 0.6};

static void finish(model *m)
{
    model_add_fields(m, 5);
    model_check(m);
    svx_grid_destroy(m->grid);
}

/* The window, moved by whole and part turns around the periodic axes. */
static svx_box turned_window(const model *m)
{
    svx_box box = m->window;
    for (int axis = 0; axis < 3; axis++) {
        int64_t turn = m->domain.periodic[axis] ? 3 - 2 * m->domain.shape[axis] : 0;
        box.begin[axis] += turn, box.end[axis] += turn;
    }
    return box;
}

static void points_may_repeat_and_wrap(void **state)
{
    for (int trial = 0; trial < 3 * DOMAINS; trial++) {
        model m = model_of_noise(*state, domains[trial / 3], OPEN_EDGE, fills[trial % 3], trial);
        size_t count = 0;
        svx_point *points = test_host(2 * m.volume * sizeof *points);
        for (size_t v = m.volume; v-- > 0;) {
            if (!m.active[v] || (m.ctx->rank > 0 && v % 3)) continue;
            svx_point at = points[count++] = model_point(&m, v);
            if (m.domain.periodic[SVX_Z]) at.z -= 1000 * (int32_t)m.domain.shape[SVX_Z];
            if (m.domain.periodic[SVX_X]) at.x += (int32_t)m.domain.shape[SVX_X];
            points[count++] = at;
        }
        assert_ok(m.ctx, svx_grid_from_points(m.ctx, &m.domain, count, points, &m.grid));
        finish(&m);
    }
}

static void points_reach_the_ends_of_open_space(void **state)
{
    svx_context *ctx = *state;
    const int32_t low = -SVX_MAX_EDGE, high = SVX_MAX_EDGE - 1;
    svx_point points[] = {{low, low, low}, {low, high, -1}, {high, high, high}}, ours[3];
    svx_grid *grid = NULL;
    assert_ok(ctx, svx_grid_from_points(ctx, &domains[0], 3, points, &grid));
    assert_int_equal(svx_grid_size(grid), 3);
    size_t owned = svx_grid_owned(grid);
    assert_ok(ctx, svx_grid_points(grid, owned, ours));
    assert_memory_equal(ours, points + grid->voxels.halo.first, owned * sizeof *ours);
    svx_grid_destroy(grid);
}

static int phase_at(const model *m, size_t voxel)
{
    return m->active[voxel] ? (int)(voxel % 5) : 0;
}

static void check_phases(const model *m)
{
    size_t count = 0;
    const svx_point *points = model_share(m, NULL, &count);
    uint8_t *phases = test_host(count);
    svx_field *field = svx_field_find(m->grid, "phase");
    assert_ptr_equal(m->grid->phase, field->values);
    assert_ok(m->ctx, svx_field_get(field, count, points, phases));
    for (size_t i = 0; i < count; i++)
        assert_int_equal(phases[i], phase_at(m, model_voxel(m, points[i])));
}

/* Slabs along y that overlap by a layer. */
static svx_status from_slabs(model *m, size_t phases)
{
    svx_box box = turned_window(m);
    int64_t first = box.begin[SVX_Y], height = box.end[SVX_Y] - first;
    box.begin[SVX_Y] = first + height * m->ctx->rank / m->ctx->ranks;
    if (m->ctx->rank + 1 < m->ctx->ranks)
        box.end[SVX_Y] = first + height * (m->ctx->rank + 1) / m->ctx->ranks + 1;
    uint8_t *labels = test_host(m->volume), *next = labels;
    for (int32_t z = (int32_t)box.begin[0]; z < box.end[0]; z++)
        for (int32_t y = (int32_t)box.begin[1]; y < box.end[1]; y++)
            for (int32_t x = (int32_t)box.begin[2]; x < box.end[2]; x++) {
                size_t v = model_voxel(m, (svx_point){z, y, x});
                *next++ = m->active[v] * (phases > 1 ? 1 + phase_at(m, v) : 255);
            }
    return svx_grid_from_array(m->ctx, &m->domain, box, phases, labels, &m->grid);
}

static void arrays_may_overlap_and_wrap(void **state)
{
    for (int trial = 0; trial < 3 * DOMAINS; trial++) {
        model m = model_of_noise(*state, domains[trial / 3], OPEN_EDGE, fills[trial % 3], trial);
        assert_ok(m.ctx, from_slabs(&m, trial % 2 ? 5 : 1));
        if (trial % 2) check_phases(&m);
        finish(&m);
    }
}

static int64_t calls;

static int label_of(void *user, svx_point at)
{
    const model *m = user;
    size_t v = model_voxel(m, at);
    calls++;
    return m->active[v] * (1 + phase_at(m, v));
}

static void a_function_is_asked_once_per_voxel(void **state)
{
    for (int trial = 0; trial < 3 * DOMAINS; trial++) {
        model m = model_of_noise(*state, domains[trial / 3], OPEN_EDGE, fills[trial % 3], trial);
        calls = 0;
        assert_ok(m.ctx, svx_grid_from_function(m.ctx, &m.domain, turned_window(&m), 5, label_of,
                                                &m, &m.grid));
        if (m.volume > 2000) assert_true((size_t)calls <= 2 * m.volume / (size_t)m.ctx->ranks);
        test_all_reduce(m.ctx, SVX_SUM, SVX_I64, 1, &calls);
        assert_int_equal(calls, m.volume);
        check_phases(&m);
        finish(&m);
    }
}

static int on_a_lattice(void *user, svx_point at)
{
    (void)user;
    return at.y % 8 == 0 && at.x % 8 == 0;
}

static void a_function_may_give_more_blocks_than_one_batch(void **state)
{
    svx_grid *grid = NULL;
    svx_box box = {{0, 0, 0}, {1, 1600, 1600}};
    assert_ok(*state,
              svx_grid_from_function(*state, &domains[0], box, 1, on_a_lattice, NULL, &grid));
    assert_int_equal(svx_grid_size(grid), 200 * 200);
    svx_grid_destroy(grid);
}

static int scattered(void *user, svx_point at)
{
    (void)user;
    int hash = (7 * at.z + 13 * at.y + 29 * at.x) % 101;
    return hash < 4 ? hash : 0;
}

/* The first box is cut between its layers of blocks, and the second within a layer. */
static void a_large_array_in_back_end_memory_is_read_in_batches(void **state)
{
    svx_context *ctx = *state;
    const svx_box boxes[] = {{{-3, 1, 7}, {140000, 3, 10}}, {{7, 1, 3}, {10, 1500, 1500}}};
    for (size_t k = 0; k < sizeof boxes / sizeof *boxes; k++) {
        const int64_t *begin = boxes[k].begin, *end = boxes[k].end;
        size_t volume = (size_t)((end[0] - begin[0]) * (end[1] - begin[1]) * (end[2] - begin[2])),
               next = 0;
        uint8_t *labels = test_host(volume);
        int64_t active = 0;
        for (int32_t z = (int32_t)begin[0]; z < end[0]; z++)
            for (int32_t y = (int32_t)begin[1]; y < end[1]; y++)
                for (int32_t x = (int32_t)begin[2]; x < end[2]; x++)
                    active +=
                        (labels[next++] = (uint8_t)scattered(NULL, (svx_point){z + 3, y, x})) != 0;
        svx_grid *grid = NULL;
        svx_box own = ctx->rank == 0 ? boxes[k] : (svx_box){0};
        assert_ok(ctx, svx_grid_from_array(ctx, &domains[0], own, 3,
                                           test_upload(ctx, labels, volume), &grid));
        assert_int_equal(svx_grid_size(grid), active);
        size_t owned = svx_grid_owned(grid);
        svx_point *points = test_host(owned * sizeof *points);
        assert_ok(ctx, svx_grid_points(grid, owned, points));
        assert_ok(ctx, svx_field_read(svx_field_find(grid, "phase"), labels));
        for (size_t i = 0; i < owned; i++) {
            points[i].z += 3;
            assert_int_equal(labels[i] + 1, scattered(NULL, points[i]));
        }
        svx_grid_destroy(grid);
    }
}

static void the_phases_are_an_ordinary_field(void **state)
{
    model m = model_of_noise(*state, domains[1], 0, 0.5, 1);
    assert_ok(m.ctx, from_slabs(&m, 5));
    svx_field *phase = svx_field_find(m.grid, "phase"), *other = NULL;
    assert_ok(m.ctx, svx_field_create(m.grid, "other", SVX_U8, 0, &other));
    assert_ok(m.ctx, svx_field_swap(other, phase));
    assert_ptr_equal(m.grid->phase, phase->values);
    svx_field_destroy(phase);
    assert_true(m.grid->phases == 1 && !m.grid->phase);
    svx_grid_destroy(m.grid);
}

static void a_field_that_was_not_found_is_an_error_that_names_it(void **state)
{
    model m = model_of_noise(*state, domains[1], 0, 0.5, 1);
    model_build(&m, 2);
    svx_field *missing = svx_field_find(m.grid, "presure");
    svx_field_view view = svx_field_edit(missing);
    assert_true(!missing && !view.values && view.owned == 0);
    double value = 0;
    uint64_t checksum = 0;
    const svx_status statuses[] = {svx_field_get(missing, 1, &(svx_point){0}, &value),
                                   svx_field_set(missing, 1, &(svx_point){0}, &value),
                                   svx_field_read(missing, &value),
                                   svx_field_write(missing, &value),
                                   svx_field_swap(missing, m.fields[0]),
                                   svx_field_swap(m.fields[0], missing),
                                   svx_field_checksum(missing, &checksum),
                                   svx_field_label_components(missing, NULL),
                                   svx_halo_fill_begin(view),
                                   svx_halo_fill_end(view),
                                   svx_halo_reduce_begin(view),
                                   svx_halo_reduce_end(view, SVX_SUM)};
    for (size_t k = 0; k < sizeof statuses / sizeof *statuses; k++)
        assert_int_equal(statuses[k], SVX_ERR_ARGUMENT);
    check_message(m.ctx, "no field \"presure\"");
    model_check(&m);
    svx_grid_destroy(m.grid);
}

static void the_last_value_of_the_highest_rank_is_set(void **state)
{
    model m = model_of_noise(*state, domains[4], 0, 1, 1);
    model_build(&m, 2);
    svx_point points[600];
    int32_t values[600];
    for (int i = 0; i < 600; i++) {
        points[i] = (svx_point){i % 2 + 2 * i, i % 2 * 8, 0};
        values[i] = 1000 * m.ctx->rank + i;
    }
    assert_ok(m.ctx, svx_field_set(m.fields[3], 600, points, values));
    for (int k = 0; k < 2; k++)
        m.values[3][model_voxel(&m, points[k])] = 1000 * (m.ctx->ranks - 1) + 598 + k;
    model_check(&m);
    svx_grid_destroy(m.grid);
}

static void values_go_in_and_out_in_the_order_of_the_points(void **state)
{
    model m = model_of_noise(*state, domains[0], OPEN_EDGE, 0.3, 1);
    model_build(&m, 2);
    size_t owned = svx_grid_owned(m.grid);
    svx_point *points = test_backend(m.ctx, owned * sizeof *points);
    float *values = test_host(owned * sizeof *values);
    assert_ok(m.ctx, svx_grid_points(m.grid, owned, points));
    points = test_download(m.ctx, points, owned * sizeof *points);
    model_check(&m);
    assert_ok(m.ctx, svx_field_read(m.fields[1], values));
    for (size_t i = 0; i < owned; i++) values[i] += (float)points[i].x - values[i] / 2;
    for (size_t v = 0; v < m.volume; v++) {
        float old = (float)m.values[1][v];
        if (m.active[v]) m.values[1][v] = old + ((float)model_point(&m, v).x - old / 2);
    }
    assert_ok(m.ctx, svx_field_write(m.fields[1], values));
    model_check(&m);
    assert_status(m.ctx, svx_grid_points(m.grid, m.volume + 1, points), SVX_ERR_ARGUMENT);
    svx_grid_destroy(m.grid);
}

static void one_rank_s_point_outside_is_refused_on_all(void **state)
{
    svx_context *ctx = *state;
    model m = model_of_noise(ctx, (svx_domain){.shape = {0, 9, 5}}, 10, 1, 1);
    model_build(&m, 2);
    const svx_point bad[] = {
        {SVX_MAX_EDGE, 0, 0}, {-SVX_MAX_EDGE - 1, 0, 0}, {0, 9, 0}, {0, 0, -1}};
    for (int k = 0; k < 4; k++) {
        svx_point points[] = {{0, 0, 0}, bad[k]};
        double values[2] = {0};
        size_t n = ctx->rank == ctx->ranks - 1 ? 2 : 1;
        svx_grid *grid = m.grid;
        assert_refused(ctx, svx_grid_from_points(ctx, &m.domain, n, points, &grid),
                       "outside the domain");
        assert_null(grid);
        assert_refused(ctx, svx_field_get(m.fields[0], n, points, values), "outside the domain");
        assert_refused(ctx, svx_field_set(m.fields[0], n, points, values), "outside the domain");
    }
    assert_refused(ctx, svx_field_get(m.fields[0], ctx->rank == 0, NULL, &(double){0}), "NULL");
    assert_refused(ctx, svx_field_set(m.fields[0], ctx->rank == 0, bad, NULL), "NULL");
    model_check(&m);
    svx_grid_destroy(m.grid);
}

static void bad_labels_and_boxes_are_refused_on_all_ranks(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = NULL;
    const svx_domain ring = {.shape = {1, 1, 2}, .periodic = {[SVX_X] = true}};
    const uint8_t labels[] = {1, 2, 3};
    svx_box row = {{0}, {1, 1, 3}}, none = {{0}, {0}}, box = ctx->rank == 0 ? row : none;
    assert_refused(ctx, svx_grid_from_array(ctx, &domains[0], box, 2, labels, &grid),
                   "the label 3");
    assert_refused(ctx, svx_grid_from_array(ctx, &ring, box, 3, labels, &grid), "different phases");
    assert_refused(ctx, svx_grid_from_array(ctx, &domains[2], box, 3, labels, &grid), "along x");
    assert_refused(ctx, svx_grid_from_array(ctx, &ring, box, 0, labels, &grid), "phases, not 0");
    assert_refused(ctx, svx_grid_from_array(ctx, &ring, box, 1, NULL, &grid), "NULL");
    assert_refused(ctx, svx_grid_from_array(ctx, &ring, (svx_box){{1}, {0}}, 1, labels, &grid),
                   "along z");
    assert_refused(ctx, svx_grid_from_function(ctx, &ring, row, 1, NULL, NULL, &grid), "NULL");
    assert_refused(ctx,
                   svx_grid_from_points(ctx, &(svx_domain){.periodic = {true}}, 0, NULL, &grid),
                   "needs a shape");
    if (ctx->ranks == 1) return;
    assert_refused(ctx, svx_grid_from_points(ctx, &domains[ctx->rank > 0], 0, NULL, &grid),
                   "differ");
    assert_refused(ctx, svx_grid_from_function(ctx, &ring, box, 1, on_a_lattice, NULL, &grid),
                   "differ");
    assert_refused(ctx, svx_grid_from_array(ctx, &ring, none, 1 + (size_t)ctx->rank, NULL, &grid),
                   "differ");
}

static svx_status use_every_call(void *argument)
{
    model m = *(model *)argument;
    svx_point points[] = {{0, 0, 0}, {5, 9, 20}, {8, 16, 0}};
    uint8_t phases[3] = {0};
    uint64_t checksum = 0;
    SVX_TRY(svx_grid_from_points(m.ctx, &m.domain, 3, points, &m.grid));
    svx_grid_destroy(m.grid);
    SVX_TRY(svx_grid_from_function(m.ctx, &m.domain, m.window, 5, label_of, &m, &m.grid));
    svx_field *field = svx_field_find(m.grid, "phase");
    svx_status status = svx_field_set(field, 3, points, phases);
    if (status == SVX_OK) status = svx_field_get(field, 3, points, phases);
    if (status == SVX_OK) status = svx_field_checksum(field, &checksum);
    svx_grid_destroy(m.grid);
    return status;
}

static void each_allocation_may_fail(void **state)
{
    model m = model_of_noise(*state, domains[1], 0, 0.1, 1);
    assert_true(fail_each_allocation(m.ctx, use_every_call, NULL, &m) > 50);
}

TEST_MAIN(TEST(points_may_repeat_and_wrap), TEST(points_reach_the_ends_of_open_space),
          TEST(arrays_may_overlap_and_wrap), TEST(a_function_is_asked_once_per_voxel),
          TEST(a_function_may_give_more_blocks_than_one_batch),
          TEST(a_large_array_in_back_end_memory_is_read_in_batches),
          TEST(the_phases_are_an_ordinary_field),
          TEST(a_field_that_was_not_found_is_an_error_that_names_it),
          TEST(the_last_value_of_the_highest_rank_is_set),
          TEST(values_go_in_and_out_in_the_order_of_the_points),
          TEST(one_rank_s_point_outside_is_refused_on_all),
          TEST(bad_labels_and_boxes_are_refused_on_all_ranks), TEST(each_allocation_may_fail))
