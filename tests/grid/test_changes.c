/* Commits, morphology, set operations and rebalancing, against dense arrays. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "grid/model.h"
#include "src/grid/change.h"

/* A model, and the voxels that are queued for its next commit. */
typedef struct story {
    model m;
    uint8_t *inserts, *removals;
    uint64_t seed;
} story;

static story begin_story(svx_context *ctx, svx_domain domain, double fill, uint64_t seed)
{
    story s = {model_of_noise(ctx, domain, 26, fill, seed), .seed = seed};
    s.inserts = test_host(s.m.volume);
    s.removals = test_host(s.m.volume);
    model_build(&s.m, seed);
    return s;
}

static svx_point stepped(svx_point at, int place)
{
    return (svx_point){at.z + place / 9 - 1, at.y + place / 3 % 3 - 1, at.x + place % 3 - 1};
}

/* Whether the voxel's neighbours are all in the window, or past a closed face. */
static bool is_in_sight(const model *m, size_t voxel)
{
    svx_point at = model_point(m, voxel);
    const int32_t coordinates[] = {at.z, at.y, at.x};
    for (int axis = 0; axis < 3; axis++)
        if (m->domain.shape[axis] == 0 && (coordinates[axis] == m->window.begin[axis] ||
                                           coordinates[axis] == m->window.end[axis] - 1))
            return false;
    return true;
}

/* Sets bits as a kernel would. Each voxel removes itself if bit 27 of its wish is set, and inserts
 * at each of the 27 places around it whose bit is. */
static void request(svx_grid *grid, const svx_point *ours, const uint32_t *wishes)
{
    svx_context *ctx = grid->ctx;
    size_t bytes = grid->halo.owned * sizeof *grid->requests;
    svx_block_requests *requests =
        grid->requests ? test_download(ctx, grid->requests, bytes) : test_host(bytes);
    for (size_t i = 0, block = 0; i < svx_grid_owned(grid); i++) {
        svx_point at = ours[i], last = ours[i ? i - 1 : 0];
        block += ((at.z ^ last.z) | (at.y ^ last.y) | (at.x ^ last.x)) >> 3 != 0;
        at = (svx_point){at.z & 7, at.y & 7, at.x & 7};
        requests[block].removals[at.z] |= (uint64_t)(wishes[i] >> 27 & 1) << (8 * at.y + at.x);
        for (int place = 0; place < 27; place++) {
            svx_point to = stepped(at, place);
            uint32_t bit = svx_reach_bit(to.z, to.y, to.x);
            requests[block].inserts[bit / 64] |= (uint64_t)(wishes[i] >> place & 1) << bit % 64;
        }
    }
    if (!grid->requests)
        grid->requests = SVX_NEW(&grid->memory, svx_block_requests, grid->halo.owned);
    assert_ok(ctx, svx_copy(ctx, grid->requests, requests, bytes));
}

static svx_point *own_points(const svx_grid *grid)
{
    svx_point *ours = test_host(svx_grid_owned(grid) * sizeof *ours);
    assert_ok(grid->ctx, svx_grid_points(grid, svx_grid_owned(grid), ours));
    return ours;
}

static void request_at_random(story *s, double removing, double inserting)
{
    const model *m = &s->m;
    uint32_t *wish = test_host(m->volume * sizeof *wish);
    for (size_t v = 0; v < m->volume; v++) {
        if (!m->active[v]) continue;
        if (test_uniform(&s->seed) < removing) wish[v] = 1 << 27, s->removals[v] = true;
        if (!is_in_sight(m, v) || test_uniform(&s->seed) >= inserting) continue;
        for (int k = 0; k < 3; k++) {
            int place = (int)(test_random(&s->seed) % 27);
            size_t target = model_voxel(m, stepped(model_point(m, v), place));
            wish[v] |= 1U << place;
            if (target != SIZE_MAX) s->inserts[target] = true;
        }
    }
    const svx_point *ours = own_points(m->grid);
    uint32_t *wishes = test_host(svx_grid_owned(m->grid) * sizeof *wishes);
    for (size_t i = 0; i < svx_grid_owned(m->grid); i++) wishes[i] = wish[model_voxel(m, ours[i])];
    request(m->grid, ours, wishes);
}

/* Part or all of a ball, so that whole blocks come and go. */
static uint8_t *random_blob(story *s)
{
    static const double fills[] = {0.02, 0.5, 1, 1};
    const model *m = &s->m;
    uint8_t *blob = test_host(m->volume);
    svx_point centre = model_point(m, test_random(&s->seed) % m->volume);
    double radius = 2 + 14 * test_uniform(&s->seed), fill = fills[test_random(&s->seed) % 4];
    for (size_t v = 0; v < m->volume; v++) {
        svx_point at = model_point(m, v);
        blob[v] = hypot(at.z - centre.z, hypot(at.y - centre.y, at.x - centre.x)) < radius &&
                  test_uniform(&s->seed) < fill;
    }
    return blob;
}

static void queue_blob(story *s, bool insert)
{
    size_t count = 0;
    const uint8_t *blob = random_blob(s);
    const svx_point *points = model_share(&s->m, blob, &count);
    assert_ok(s->m.ctx, (insert ? svx_grid_insert : svx_grid_remove)(s->m.grid, count, points));
    for (size_t v = 0; v < s->m.volume; v++) (insert ? s->inserts : s->removals)[v] |= blob[v];
}

static void forget_queue(story *s)
{
    assert_null(s->m.grid->requests);
    memset(s->inserts, 0, s->m.volume);
    memset(s->removals, 0, s->m.volume);
}

static void expect_commit(story *s)
{
    for (size_t v = 0; v < s->m.volume; v++) s->inserts[v] |= s->m.active[v] && !s->removals[v];
    model_become(&s->m, s->inserts);
    forget_queue(s);
}

static void commit(story *s)
{
    assert_ok(s->m.ctx, svx_grid_commit(s->m.grid));
    expect_commit(s);
}

static void expect_morphed(model *m, svx_neighbourhood neighbourhood, bool dilate)
{
    uint8_t *next = test_host(m->volume);
    for (size_t v = 0; v < m->volume; v++) {
        int active = 0;
        for (int place = 0; place < 27; place++) {
            svx_point step = stepped((svx_point){0, 0, 0}, place);
            if (neighbourhood == SVX_STAR && abs(step.z) + abs(step.y) + abs(step.x) > 1) continue;
            size_t beside = model_voxel(m, stepped(model_point(m, v), place));
            active += beside != SIZE_MAX && m->active[beside];
        }
        next[v] = dilate ? active > 0 : active == (int)neighbourhood + 1;
    }
    model_become(m, next);
}

static void morph(model *m, svx_neighbourhood neighbourhood, bool dilate)
{
    assert_ok(m->ctx, (dilate ? svx_grid_dilate : svx_grid_erode)(m->grid, neighbourhood));
    expect_morphed(m, neighbourhood, dilate);
}

typedef enum set_operation { UNITE, INTERSECT, SUBTRACT } set_operation;
static svx_status (*const set_operations[])(svx_grid *, const svx_grid *) = {
    svx_grid_unite, svx_grid_intersect, svx_grid_subtract};

static svx_grid *grid_of(const model *m, const uint8_t *active)
{
    size_t count = 0;
    const svx_point *points = model_share(m, active, &count);
    svx_grid *grid = NULL;
    assert_ok(m->ctx, svx_grid_from_points(m->ctx, &m->domain, count, points, &grid));
    return grid;
}

static void combine(model *m, set_operation operation, uint8_t *theirs)
{
    svx_grid *other = grid_of(m, theirs);
    assert_ok(m->ctx, set_operations[operation](m->grid, other));
    svx_grid_destroy(other);
    for (size_t v = 0; v < m->volume; v++)
        theirs[v] = operation == UNITE ? m->active[v] || theirs[v]
                                       : m->active[v] && theirs[v] == (operation == INTERSECT);
    model_become(m, theirs);
}

/* Trims the grid first, so that it does not grow out of the window. */
static void dilate_in_sight(model *m, svx_neighbourhood neighbourhood)
{
    uint8_t *in_sight = test_host(m->volume);
    for (size_t v = 0; v < m->volume; v++) in_sight[v] = is_in_sight(m, v);
    combine(m, INTERSECT, in_sight);
    morph(m, neighbourhood, true);
}

static void take_a_turn(story *s)
{
    model *m = &s->m;
    int turn = (int)(test_random(&s->seed) % 12);
    svx_neighbourhood neighbourhood = test_random(&s->seed) % 2 ? SVX_STAR : SVX_BOX;
    if (turn < 2) request_at_random(s, 0.4 * test_uniform(&s->seed), 0.3);
    if (turn == 2 || turn == 3) queue_blob(s, turn == 2);
    if (turn == 4) dilate_in_sight(m, neighbourhood);
    if (turn == 5) morph(m, neighbourhood, false);
    if (turn >= 6 && turn <= 8) combine(m, (set_operation)(turn - 6), random_blob(s));
    if (turn == 9) combine(m, UNITE, random_blob(s));
    if (turn >= 10)
        assert_ok(m->ctx, svx_grid_rebalance(m->grid, turn == 10 ? m->fields[2] : NULL, 1));
    if (test_random(&s->seed) % 2) commit(s);
}

static const svx_domain domains[] = {
    {.shape = {0, 0, 0}},
    {.shape = {17, 23, 16}},
    {.shape = {13, 0, 9}, .periodic = {true, false, true}},
    {.shape = {1, 2, 7}, .periodic = {true, true, true}},
    {.shape = {7, 13, 1}, .periodic = {true, true, true}},
    {.shape = {2, 9, 8}, .periodic = {true, true, true}},
    {.shape = {9, 7, 13}, .periodic = {true, true, true}},
    {.shape = {8, 1, 26}, .periodic = {true, true, true}},
    {.shape = {25, 8, 2}, .periodic = {false, true, true}},
};
enum { DOMAINS = sizeof domains / sizeof *domains };

static void random_histories_match_dense_arrays(void **state)
{
    for (int d = 0; d < DOMAINS; d++) {
        story s = begin_story(*state, domains[d], d % 2 * 0.3, 100 + d);
        for (int turn = 0; turn < (d < 3 ? 30 : 10); turn++) {
            take_a_turn(&s);
            model_check(&s.m);
            model_scramble_fields(&s.m, s.seed);
        }
        svx_grid_destroy(s.m.grid);
        test_free_all(state);
    }
}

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
        request(grid, &ends[k], &outward[k]);
        assert_status(ctx, svx_grid_commit(grid), SVX_ERR_LIMIT);
        check_message(ctx, "open axis");
        assert_ok(ctx, svx_grid_commit(grid));
        assert_int_equal(svx_grid_size(grid), 1);

        request(grid, &ends[k], &outward[k]);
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

/* All voxels arrive after the cuts were made, so one rank has them. */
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

static void weights_steer_the_cuts(void **state)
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
    assert_ok(ctx, svx_all_reduce(ctx, SVX_SUM, SVX_F64, 1, &total));
    assert_true(fabs(most - total / ctx->ranks) <= 200 * 3e-200);
    assert_ok(ctx, svx_all_reduce(ctx, SVX_MAX, SVX_F64, 1, &most));
    assert_close(imbalance_of(grid, weights), most * ctx->ranks / total, 1e-8);
    model_check(&s.m);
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
        assert_refused(ctx, svx_grid_rebalance(grid, is_last ? s.m.fields[0] : NULL, 1), "some");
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

    size_t countdown = grid->ctx->failing_allocation;
    grid->ctx->failing_allocation = 0;
    t->s.seed = 1;
    request_at_random(&t->s, 0.5, 0.5);
    grid->ctx->failing_allocation = countdown;
    svx_status status = svx_grid_insert(grid, 1, &(svx_point){8, 0, 15});
    if (status == SVX_OK) return svx_grid_commit(grid);
    svx_grid_empty_queue(grid);
    return status;
}

static void each_allocation_may_fail_and_change_nothing(void **state)
{
    svx_context *ctx = *state;
    if (ctx->ranks == 2 || ctx->ranks > 3) return;
    trial t = {.s = begin_story(ctx, (svx_domain){.shape = {9, 9, 16}}, 0, 1)};
    model *m = &t.s.m;
    combine(m, UNITE, model_of_noise(ctx, m->domain, 0, 0.1, 2).active);
    t.other = grid_of(m, model_of_noise(ctx, m->domain, 0, 0.01, 3).active);
    for (t.step = 0; t.step < 5; t.step++) {
        model_scramble_fields(m, t.step);
        t.checksum = checksum_of(m);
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
    if (ctx->ranks > 2) return;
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
    if (ctx->ranks > 1) return;
    story s = begin_story(ctx, (svx_domain){.shape = {24, 24, 32}}, 0.8, 1);
    for (char name[] = "p"; *name <= 'z'; ++*name)
        assert_ok(ctx, svx_field_create(s.m.grid, name, SVX_F64, 0, &(svx_field *){NULL}));
    request_at_random(&s, 0, 0.02);
    size_t before = ctx->peak_bytes = ctx->bytes, field = 8 * svx_grid_owned(s.m.grid);
    commit(&s);
    assert_true(svx_grid_owned(s.m.grid) * 8 > field);
    assert_in_range(ctx->peak_bytes - before, field, 4 * field);
    model_check(&s.m);
    svx_grid_destroy(s.m.grid);
}

TEST_MAIN(TEST(random_histories_match_dense_arrays), TEST(morphology_of_specks_and_of_pinholes),
          TEST(requests_wrap_and_stop_at_closed_faces), TEST(a_grid_may_be_combined_with_itself),
          TEST(a_commit_that_changes_nothing_rebuilds_nothing),
          TEST(the_limit_counts_each_new_voxel_once),
          TEST(growth_past_an_open_axis_fails_on_every_rank),
          TEST(rebalancing_waits_for_its_threshold_and_keeps_the_queue),
          TEST(weights_steer_the_cuts), TEST(misuse_is_refused_on_every_rank),
          TEST(each_allocation_may_fail_and_change_nothing),
          TEST(the_queue_outlives_any_failure_of_another_change),
          TEST(a_commit_holds_one_field_of_each_width_twice))
