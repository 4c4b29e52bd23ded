/* Commits, morphology, set operations and rebalancing, against dense arrays. */
#include <math.h>
#include <stdlib.h>

#include <sparvox/diffusion.h>

#include "grid/story.h"
#include "src/grid/change/change.h"
#include "support/ranks.h"

/* Random histories seldom leave both holes and voxels that survive an erosion. */
static void morphology_of_specks_and_of_pinholes(void **state)
{
    for (int trial = 0; trial < 4 * DOMAINS; trial++) {
        bool dilate = trial % 2;
        svx_neighbourhood neighbourhood = trial / 2 % 2 ? SVX_STAR : SVX_BOX;
        story s = begin_story(*state, domains[trial / 4], dilate ? 0.04 : 0.96, trial);
        if (dilate)
            dilate_in_sight(&s.m, neighbourhood);
        else
            morph(&s.m, neighbourhood, false);
        model_check(&s.m);
        svx_grid_destroy(s.m.grid);
        test_free_all(state);
    }
}

static void requests_wrap_and_stop_at_closed_faces(void **state)
{
    for (int d = 1; d < DOMAINS; d++) {
        story s = begin_story(*state, domains[d], 0.15, d);
        request_at_random(&s, 0.7, 1);
        commit(&s);
        model_check(&s.m);
        svx_grid_destroy(s.m.grid);
    }
}

static void a_grid_may_be_combined_with_itself(void **state)
{
    story s = begin_story(*state, domains[1], 0.3, 1);
    assert_ok(s.m.ctx, svx_grid_unite(s.m.grid, s.m.grid));
    assert_ok(s.m.ctx, svx_grid_intersect(s.m.grid, s.m.grid));
    model_check(&s.m);
    assert_ok(s.m.ctx, svx_grid_subtract(s.m.grid, s.m.grid));
    model_become(&s.m, test_host(s.m.volume));
    model_check(&s.m);
    svx_grid_destroy(s.m.grid);
}

static void a_commit_that_changes_nothing_rebuilds_nothing(void **state)
{
    story s = begin_story(*state, domains[1], 0.3, 1);
    svx_grid *grid = s.m.grid;
    const void *values = s.m.fields[0]->values;
    s.m.ctx->failing_allocation = 1;
    commit(&s);
    s.m.ctx->failing_allocation = 0;

    size_t count = 0;
    const svx_point *points = model_share(&s.m, s.m.active, &count);
    request_at_random(&s, 0.5, 0);
    assert_ok(s.m.ctx, svx_grid_remove(grid, count / 2, points));
    assert_ok(s.m.ctx, svx_grid_insert(grid, count, points));
    assert_ok(s.m.ctx, svx_grid_commit(grid));
    assert_true(grid->version == 0 && s.m.fields[0]->values == values && !grid->requests);
    model_check(&s.m);

    assert_ok(s.m.ctx, svx_grid_remove(grid, 1, points));
    assert_ok(s.m.ctx, svx_grid_commit(grid));
    assert_int_equal(grid->version, 1);
    svx_grid_destroy(grid);
}

/* Each allocation would be a copy of all that is queued. */
static void points_may_be_queued_one_at_a_time(void **state)
{
    enum { POINTS = 300, ALLOWED = 1000 };
    svx_context *ctx = *state;
    svx_grid *grid = NULL;
    assert_ok(ctx, svx_grid_from_points(ctx, &domains[0], 0, NULL, &grid));
    ctx->failing_allocation = ALLOWED;
    for (int32_t k = 0; k < POINTS; k++)
        assert_ok(ctx, svx_grid_insert(grid, 1, &(svx_point){ctx->rank, 9 * k, 0}));
    assert_in_range(ALLOWED - ctx->failing_allocation, 1, 10);
    ctx->failing_allocation = 0;
    assert_ok(ctx, svx_grid_commit(grid));
    assert_int_equal(svx_grid_size(grid), POINTS * ctx->ranks);
    svx_grid_destroy(grid);
}

static void the_limit_counts_each_new_voxel_once(void **state)
{
    story s = begin_story(*state, domains[0], 0.002, 1);
    svx_context *ctx = s.m.ctx;
    uint64_t seed = s.seed;
    for (int allowed = 0; allowed < 2; allowed++) {
        s.seed = seed;
        request_at_random(&s, 0.5, 1);
        queue_blob(&s, true);
        int64_t fresh = 0;
        for (size_t v = 0; v < s.m.volume; v++) fresh += s.inserts[v] && !s.m.active[v];
        assert_ok(ctx, svx_grid_limit_inserts(s.m.grid, fresh - !allowed));
        if (!allowed) {
            assert_status(ctx, svx_grid_commit(s.m.grid), SVX_ERR_FULL);
            forget_queue(&s);
        }
        commit(&s);
        model_check(&s.m);
    }
    assert_ok(ctx, svx_grid_limit_inserts(s.m.grid, 0));
    dilate_in_sight(&s.m, SVX_STAR);
    queue_blob(&s, true);
    assert_status(ctx, svx_grid_commit(s.m.grid), SVX_ERR_FULL);
    svx_grid_destroy(s.m.grid);
}

static void growth_past_an_open_axis_fails_on_every_rank(void **state)
{
    svx_context *ctx = *state;
    const svx_point ends[] = {{0, SVX_MAX_EDGE - 1, 0}, {0, 0, -SVX_MAX_EDGE}};
    const uint32_t outward[] = {1 << 16, 1 << 12};
    for (int k = 0; k < 2; k++) {
        svx_grid *grid = NULL;
        assert_ok(ctx, svx_grid_from_points(ctx, &domains[0], 1, &ends[k], &grid));
        assert_status(ctx, svx_grid_dilate(grid, SVX_STAR), SVX_ERR_LIMIT);
        request(grid, &outward[k]);
        assert_status(ctx, svx_grid_commit(grid), SVX_ERR_LIMIT);
        check_message(ctx, "open axis");
        assert_ok(ctx, svx_grid_commit(grid));
        assert_int_equal(svx_grid_size(grid), 1);

        request(grid, &outward[k]);
        assert_ok(ctx, svx_grid_erode(grid, SVX_BOX));
        assert_int_equal(svx_grid_size(grid), 0);
        assert_status(ctx, svx_grid_commit(grid), SVX_ERR_LIMIT);
        svx_grid_destroy(grid);
    }
}

static double imbalance_of(const svx_grid *grid, const svx_field *weights)
{
    double imbalance = 0;
    assert_ok(grid->ctx, svx_grid_imbalance(grid, weights, &imbalance));
    return imbalance;
}

/* All voxels arrive after the splitters were made, so one rank has them. */
static story lopsided(svx_context *ctx)
{
    story s = begin_story(ctx, (svx_domain){.shape = {24, 32, 32}}, 0, 1);
    assert_true(imbalance_of(s.m.grid, NULL) == 1);
    combine(&s.m, UNITE, model_of_noise(ctx, s.m.domain, 0, 0.25, 2).active);
    model_scramble_fields(&s.m, 3);
    assert_close(imbalance_of(s.m.grid, NULL), ctx->ranks, 1e-15);
    return s;
}

static void rebalancing_waits_for_its_threshold_and_keeps_the_queue(void **state)
{
    story s = lopsided(*state);
    svx_context *ctx = s.m.ctx;
    svx_grid *grid = s.m.grid;
    request_at_random(&s, 0.3, 0.3);
    queue_blob(&s, false);
    uint64_t version = grid->version;
    assert_ok(ctx, svx_grid_rebalance(grid, NULL, ctx->ranks + 0.01));
    assert_int_equal(grid->version, version);
    for (int again = 0; again < 2; again++) {
        assert_ok(ctx, svx_grid_rebalance(grid, NULL, 1));
        assert_int_equal(grid->version, version + (ctx->ranks > 1));
    }
    assert_true(llabs((int64_t)svx_grid_owned(grid) - svx_grid_size(grid) / ctx->ranks) <= 200);
    model_check(&s.m);
    commit(&s);
    model_check(&s.m);
    svx_grid_destroy(grid);
}

static double weight_at(svx_point at)
{
    return at.z < 8 ? 3e-200 : at.x < 16 ? 1e-200 : 0;
}

static void weights_steer_the_splitters(void **state)
{
    story s = lopsided(*state);
    svx_context *ctx = s.m.ctx;
    svx_grid *grid = s.m.grid;
    svx_field *weights = NULL;
    assert_ok(ctx, svx_field_create(grid, "weights", SVX_F64, 0, &weights));
    assert_ok(ctx, svx_grid_rebalance(grid, weights, 1));
    assert_true(imbalance_of(grid, weights) == 1);

    const svx_point *ours = own_points(grid);
    double *values = test_host(svx_grid_owned(grid) * sizeof *values), most = 0;
    for (size_t i = 0; i < svx_grid_owned(grid); i++) values[i] = weight_at(ours[i]);
    assert_ok(ctx, svx_field_write(weights, values));
    assert_ok(ctx, svx_grid_rebalance(grid, weights, 1));
    ours = own_points(grid);
    for (size_t i = 0; i < svx_grid_owned(grid); i++) most += weight_at(ours[i]);
    double total = most;
    test_all_reduce(ctx, SVX_SUM, SVX_F64, 1, &total);
    assert_true(fabs(most - total / ctx->ranks) <= 200 * 3e-200);
    test_all_reduce(ctx, SVX_MAX, SVX_F64, 1, &most);
    assert_close(imbalance_of(grid, weights), most * ctx->ranks / total, 1e-8);
    model_check(&s.m);
    svx_grid_destroy(grid);
}

static int striped(void *user, svx_point at)
{
    (void)user;
    return 1 + at.y % 3;
}

static void phases_follow_like_any_field(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = NULL;
    svx_box box = {{0, 0, 0}, {9, 20, 9}};
    assert_ok(ctx, svx_grid_from_function(ctx, &domains[0], box, 3, striped, NULL, &grid));
    assert_ok(ctx, svx_grid_dilate(grid, SVX_BOX));
    assert_ok(ctx, svx_grid_rebalance(grid, NULL, 1));
    const svx_point *ours = own_points(grid);
    const uint8_t *phase = test_download(ctx, grid->phase, svx_grid_owned(grid));
    for (size_t i = 0; i < svx_grid_owned(grid); i++) {
        bool is_old =
            (unsigned)ours[i].z < 9 && (unsigned)ours[i].y < 20 && (unsigned)ours[i].x < 9;
        assert_int_equal(phase[i], is_old ? ours[i].y % 3 : 0);
    }
    assert_int_equal(grid->phases, 3);
    svx_grid_destroy(grid);
}

static void a_solver_refuses_a_changed_grid_and_unknown_phases(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = NULL;
    svx_diffusion *diffusion = NULL, *other = NULL;
    const svx_diffusion_result *result = NULL;
    const double diffusivity[] = {1, 2, 3};
    const svx_domain domain = {.shape = {9, 9, 9}};
    const svx_point corner = {8, 8, 8};
    assert_ok(ctx, svx_grid_from_function(ctx, &domain, (svx_box){{0}, {9, 9, 9}}, 3, striped, NULL,
                                          &grid));
    svx_field *phase = svx_field_find(grid, "phase");
    assert_ok(ctx, svx_diffusion_create(grid, 3, diffusivity, &diffusion));
    assert_ok(ctx, svx_grid_dilate(grid, SVX_BOX)); /* which finds no room to grow */
    assert_ok(ctx, svx_diffusion_solve(diffusion, SVX_X, 1e-8, NULL, &result));
    assert_close(result->d_eff, 2, 1e-7);

    assert_ok(ctx, svx_field_set(phase, 1, &corner, &(uint8_t){3}));
    assert_refused(ctx, svx_diffusion_solve(diffusion, SVX_X, 1e-8, NULL, &result), "last phase");
    assert_refused(ctx, svx_diffusion_create(grid, 3, diffusivity, &other), "last phase");
    assert_ok(ctx, svx_grid_remove(grid, 1, &corner));
    assert_ok(ctx, svx_grid_commit(grid));
    assert_refused(ctx, svx_diffusion_solve(diffusion, SVX_X, 1e-8, NULL, &result), "have changed");
    assert_ok(ctx, svx_diffusion_create(grid, 3, diffusivity, &other));
    svx_field_destroy(phase);
    assert_refused(ctx, svx_diffusion_solve(other, SVX_X, 1e-8, NULL, &result), "have changed");
    svx_diffusion_destroy(other);
    svx_diffusion_destroy(diffusion);
    svx_grid_destroy(grid);
}

static void misuse_is_refused_on_every_rank(void **state)
{
    story s = begin_story(*state, domains[1], 1, 1);
    svx_context *ctx = s.m.ctx;
    svx_grid *grid = s.m.grid, *other = NULL;
    bool is_last = ctx->rank == ctx->ranks - 1;
    const svx_point points[] = {{0, 0, 0}, {0, 23, 0}};
    assert_refused(ctx, svx_grid_remove(grid, 1 + is_last, points), "outside the domain");
    assert_refused(ctx, svx_grid_insert(grid, is_last, NULL), "NULL");
    assert_refused(ctx, svx_grid_limit_inserts(grid, -1), "negative");
    assert_refused(ctx, svx_grid_dilate(grid, is_last ? 18 : SVX_STAR), "not 18");
    assert_refused(ctx, svx_grid_erode(grid, 0), "not 0");
    assert_refused(ctx, svx_grid_rebalance(grid, NULL, 0.1), "at least 1");
    assert_refused(ctx, svx_grid_rebalance(grid, NULL, NAN), "at least 1");
    if (ctx->ranks > 1) {
        assert_refused(ctx, svx_grid_limit_inserts(grid, is_last), "differ");
        assert_refused(ctx, svx_grid_erode(grid, is_last ? SVX_BOX : SVX_STAR), "differ");
        assert_refused(ctx, svx_grid_rebalance(grid, NULL, 1 + is_last), "differ");
        assert_refused(ctx, svx_grid_rebalance(grid, is_last ? s.m.fields[0] : NULL, 1), "differ");
    }
    assert_ok(ctx, svx_grid_from_points(ctx, &domains[0], 1, points, &other));
    for (int k = 0; k < 3; k++)
        assert_refused(ctx, set_operations[k](grid, other), "differ along z");
    assert_refused(ctx, svx_grid_rebalance(other, s.m.fields[0], 1), "another grid");
    svx_grid_destroy(other);
    commit(&s);
    model_check(&s.m);

    const double bad[] = {-1, NAN, INFINITY};
    for (int k = 0; k < 3; k++) {
        assert_ok(ctx, svx_field_set(s.m.fields[0], 1, points, &bad[k]));
        assert_refused(ctx, svx_grid_rebalance(grid, s.m.fields[0], 1), "finite and not negative");
    }
    svx_grid_destroy(grid);
}

typedef struct trial {
    story s;
    svx_grid *other;
    int step;
    uint64_t checksum;
} trial;

static uint64_t checksum_of(const model *m)
{
    uint64_t sum = 0, checksum = 0;
    for (int f = 0; f < MODEL_FIELDS; f++, sum += checksum)
        assert_ok(m->ctx, svx_field_checksum(m->fields[f], &checksum));
    return sum;
}

static void check_unchanged(void *argument)
{
    const trial *t = argument;
    assert_int_equal(checksum_of(&t->s.m), t->checksum);
}

static svx_status take_step(void *argument)
{
    trial *t = argument;
    svx_grid *grid = t->s.m.grid;
    if (t->step == 0) return svx_grid_dilate(grid, SVX_BOX);
    if (t->step == 1) return svx_grid_rebalance(grid, t->s.m.fields[2], 1);
    if (t->step == 2) return svx_grid_subtract(grid, t->other);
    if (t->step == 3) return svx_grid_erode(grid, SVX_BOX);

    svx_status status = svx_grid_insert(grid, 1, &(svx_point){8, 0, 15});
    if (status != SVX_OK) { /* which queues nothing, but keeps memory until the commit */
        assert_ok(grid->ctx, svx_grid_commit(grid));
        return status;
    }
    size_t countdown = grid->ctx->failing_allocation;
    grid->ctx->failing_allocation = 0;
    t->s.seed = 1;
    request_at_random(&t->s, 0.5, 0.5);
    grid->ctx->failing_allocation = countdown;
    return svx_grid_commit(grid);
}

static void each_allocation_may_fail_and_change_nothing(void **state)
{
    svx_context *ctx = *state;
    trial t = {.s = begin_story(ctx, (svx_domain){.shape = {9, 9, 16}}, 0, 1)};
    model *m = &t.s.m;
    combine(m, UNITE, model_of_noise(ctx, m->domain, 0, 0.1, 2).active);
    t.other = grid_of(m, model_of_noise(ctx, m->domain, 0, 0.01, 3).active);
    for (t.step = 0; t.step < 5; t.step++) {
        model_scramble_fields(m, t.step);
        t.checksum = checksum_of(m);
        if (t.step == 4) request_at_random(&t.s, 0, 0); /* the first run's tables last */
        size_t failures = fail_each_allocation(ctx, take_step, check_unchanged, &t);
        assert_true(failures > 20 || (t.step == 1 && ctx->ranks == 1));
        if (t.step == 0 || t.step == 3) expect_morphed(m, SVX_BOX, t.step == 0);
        if (t.step == 2) t.s.removals = model_of_noise(ctx, m->domain, 0, 0.01, 3).active;
        if (t.step == 4) t.s.inserts[model_voxel(m, (svx_point){8, 0, 15})] = true;
        expect_commit(&t.s);
        model_check(m);
    }
    svx_grid_destroy(t.other);
    svx_grid_destroy(m->grid);
}

/* Shelving the requests leaves memory with the queue, so this cannot count allocations. */
static void the_queue_outlives_any_failure_of_another_change(void **state)
{
    svx_context *ctx = *state;
    story s = begin_story(ctx, domains[6], 0.99, 1);
    request_at_random(&s, 0.2, 0.01);
    svx_status status = SVX_ERR_MEMORY;
    for (size_t failures = 0; status == SVX_ERR_MEMORY; failures++) {
        ctx->failing_allocation = ctx->rank == 0 ? failures + 1 : 0;
        status = svx_grid_erode(s.m.grid, SVX_STAR);
    }
    ctx->failing_allocation = 0;
    assert_ok(ctx, status);
    expect_morphed(&s.m, SVX_STAR, false);
    commit(&s);
    model_check(&s.m);
    svx_grid_destroy(s.m.grid);
}

static void a_commit_holds_one_field_of_each_width_twice(void **state)
{
    svx_context *ctx = *state;
    story s = begin_story(ctx, (svx_domain){.shape = {24, 24, 32}}, 0.8, 1);
    for (char name[] = "p"; *name <= 'z'; ++*name)
        assert_ok(ctx, svx_field_create(s.m.grid, name, SVX_F64, 0, &(svx_field *){NULL}));
    request_at_random(&s, 0, 0.02);
    size_t before = ctx->peak_bytes = ctx->bytes, field = 8 * svx_grid_owned(s.m.grid);
    commit(&s);
    assert_true(svx_grid_owned(s.m.grid) * 8 > field);
    assert_in_range(ctx->peak_bytes - before, field, 6 * field); /* all twice would be 14 */
    model_check(&s.m);
    svx_grid_destroy(s.m.grid);
}

TEST_MAIN(TEST(morphology_of_specks_and_of_pinholes), TEST(requests_wrap_and_stop_at_closed_faces),
          TEST(a_grid_may_be_combined_with_itself),
          TEST(a_commit_that_changes_nothing_rebuilds_nothing),
          TEST(points_may_be_queued_one_at_a_time), TEST(the_limit_counts_each_new_voxel_once),
          TEST(growth_past_an_open_axis_fails_on_every_rank),
          TEST(rebalancing_waits_for_its_threshold_and_keeps_the_queue),
          TEST(weights_steer_the_splitters), TEST(phases_follow_like_any_field),
          TEST(a_solver_refuses_a_changed_grid_and_unknown_phases),
          TEST(misuse_is_refused_on_every_rank), TEST(each_allocation_may_fail_and_change_nothing),
          TEST(the_queue_outlives_any_failure_of_another_change),
          TEST(a_commit_holds_one_field_of_each_width_twice))
