/* Exchange plans and migrations, against values that any rank can compute from a global id. With a
 * CUDA-aware MPI, even these short messages go from the GPU's memory. */
#include <sparvox/detail/mix.h>
#include <sparvox/diffusion.h>
#include <sparvox/poisson.h>

#include "kernels/backend/plan_kernels.h"
#include "mpi/comm.h"
#include "mpi/exchange.h"
#include "mpi/migration.h"
#include "mpi/renumber.h"
#include "physics/exact.h"

static svx_context *context_of(void **state)
{
    svx_context *ctx = *state;
    if (ctx->comm->least_direct_bytes < SIZE_MAX) ctx->comm->least_direct_bytes = 0;
    return ctx;
}

/* Rank 1 owns nothing. Each rank's ghosts are a random third of the others' items. */
static svx_exchange random_plan(svx_arena *arena, size_t owned, uint64_t seed)
{
    svx_context *ctx = arena->ctx;
    int64_t *firsts = NULL;
    assert_ok(ctx, svx_number_globally(arena, ctx->rank == 1 ? 0 : owned, &firsts));
    int64_t *ids = test_host((size_t)firsts[ctx->ranks] * sizeof *ids);
    size_t ghosts = 0;
    seed += (uint64_t)ctx->rank;
    for (int64_t id = 0; id < firsts[ctx->ranks]; id++)
        if (svx_owner_of(ctx, firsts, id) != ctx->rank && test_uniform(&seed) < 1.0 / 3)
            ids[ghosts++] = id;
    svx_exchange plan;
    assert_ok(ctx, svx_exchange_create(arena, firsts, ghosts, ids, sizeof(double), &plan));
    return plan;
}

/* The own items hold their ids, and the ghosts -1. */
static int64_t *own_ids(const svx_exchange *plan)
{
    size_t size = svx_exchange_size(plan);
    int64_t *ids = test_host(size * sizeof *ids);
    for (size_t i = 0; i < size; i++) ids[i] = i < plan->owned ? plan->first + (int64_t)i : -1;
    return test_upload(plan->ctx, ids, size * sizeof *ids);
}

static void assert_has_ids(const svx_exchange *plan, const int64_t *on_backend)
{
    size_t size = svx_exchange_size(plan);
    const int64_t *got = test_download(plan->ctx, on_backend, size * sizeof *got);
    for (size_t i = 0; i < size; i++) assert_int_equal(got[i], svx_exchange_id(plan, i));
}

static void every_way_of_exchanging_fills_the_ghosts(void **state)
{
    SVX_SCRATCH(scratch, context_of(state));
    for (size_t owned = 3; owned < 100000; owned *= 30) {
        svx_exchange plan = random_plan(&scratch, owned, owned), copy;
        int64_t *at_once = own_ids(&plan), *begun = own_ids(&plan), *queued = own_ids(&plan);
        svx_exchange_run(&plan, sizeof(int64_t), at_once);
        svx_exchange_begin(&plan, sizeof(int64_t), begun);
        svx_exchange_end(&plan, sizeof(int64_t), begun);
        svx_exchange_queue(&plan, sizeof(int64_t), queued);
        svx_exchange_end(&plan, sizeof(int64_t), queued);
        assert_has_ids(&plan, queued);
        assert_has_ids(&plan, at_once);
        assert_has_ids(&plan, begun);
        assert_ok(scratch.ctx, svx_exchange_copy(&scratch, &plan, NULL, &copy));
        assert_ok(scratch.ctx, svx_exchange_name_ghosts(&scratch, &copy));
        assert_has_ids(&copy, at_once);
    }
}

/* They are cut from slabs, and joined again when they are freed. */
static void buffers_never_overlap(void **state)
{
    enum { HELD = 12, TURNS = 200 };
    SVX_SCRATCH(scratch, (svx_context *)*state);
    uint8_t *held[HELD] = {0};
    size_t bytes[HELD] = {0}, wrong = 0;
    for (uint64_t turn = 0, seed = 0; turn < TURNS; turn++) {
        size_t k = test_random(&seed) % HELD;
        for (size_t i = 0; i < bytes[k]; i += 1024) wrong += held[k][i] != k;
        svx_arena_drop(&scratch, held[k]);
        bytes[k] = 1 + test_random(&seed) % (UINT64_C(1) << (14 + turn % 9));
        held[k] = SVX_NEW_PINNED(&scratch, uint8_t, bytes[k]);
        assert_ok(scratch.ctx, scratch.status);
        for (size_t i = 0; i < bytes[k]; i += 1024) held[k][i] = (uint8_t)k;
    }
    assert_int_equal(wrong, 0);
}

enum { COARSE_ITEMS = 200 }; /* on each rank */

static uint32_t parent_of(int64_t id, size_t which)
{
    uint64_t hash = svx_hash_mix(2 * (uint64_t)id + which);
    return hash % 5 == 0 ? SVX_NONE : (uint32_t)(hash / 5 % COARSE_ITEMS);
}

static void a_derived_plan_fetches_the_parents_of_the_ghosts(void **state)
{
    svx_context *ctx = context_of(state);
    SVX_SCRATCH(scratch, ctx);
    svx_exchange fine[] = {random_plan(&scratch, 500, 1), random_plan(&scratch, 40, 2)}, coarse;
    svx_renumbering maps[2];
    for (size_t k = 0; k < 2; k++) {
        size_t bytes = svx_exchange_size(&fine[k]) * sizeof(uint32_t);
        uint32_t *parents = test_host(bytes);
        for (size_t i = 0; i < fine[k].owned; i++)
            parents[i] = parent_of(svx_exchange_id(&fine[k], i), k);
        maps[k] = (svx_renumbering){&fine[k], test_upload(ctx, parents, bytes)};
    }
    assert_ok(ctx, svx_exchange_derive(&scratch, COARSE_ITEMS, 2, maps, &coarse));
    assert_ok(ctx, svx_exchange_name_ghosts(&scratch, &coarse));

    bool *is_needed = test_host(svx_exchange_size(&coarse));
    for (size_t k = 0; k < 2; k++) {
        size_t size = svx_exchange_size(&fine[k]);
        const uint32_t *got = test_download(ctx, maps[k].number, size * sizeof *got);
        for (size_t i = fine[k].owned; i < size; i++) {
            int64_t id = svx_exchange_id(&fine[k], i),
                    owner = svx_owner_of(ctx, fine[k].firsts, id);
            assert_int_equal(got[i] == SVX_NONE, parent_of(id, k) == SVX_NONE);
            if (got[i] == SVX_NONE) continue;
            assert_int_equal(svx_exchange_id(&coarse, got[i]),
                             owner * COARSE_ITEMS + parent_of(id, k));
            is_needed[got[i]] = true;
        }
    }
    for (size_t ghost = 0; ghost < coarse.ghosts; ghost++) {
        assert_true(is_needed[coarse.owned + ghost]);
        assert_true(ghost == 0 || coarse.ghost_ids[ghost] > coarse.ghost_ids[ghost - 1]);
    }
}

static void a_merged_plan_fills_all_its_parts(void **state)
{
    svx_context *ctx = context_of(state);
    SVX_SCRATCH(scratch, ctx);
    svx_exchange plans[] = {random_plan(&scratch, 70, 3), random_plan(&scratch, 300, 4)}, merged;
    svx_plan_part parts[] = {{&plans[0], svx_exchange_size(&plans[1]) + 5}, {&plans[1], 2}};
    int64_t *vector =
        test_backend(ctx, (parts[0].first + svx_exchange_size(&plans[0])) * sizeof *vector);
    for (size_t k = 0; k < 2; k++)
        svx_copy_async(ctx, vector + parts[k].first, own_ids(&plans[k]),
                       svx_exchange_size(&plans[k]) * sizeof *vector);
    assert_ok(ctx, svx_exchange_merge(&scratch, 2, parts, &merged));
    svx_exchange_run(&merged, sizeof *vector, vector);
    for (size_t k = 0; k < 2; k++) assert_has_ids(&plans[k], vector + parts[k].first);
}

typedef struct counting {
    svx_exchange plan;
    uint32_t *items, *seen;
} counting;

static void count_and_exchange(void *argument)
{
    counting *c = argument;
    for (int twice = 0; twice < 2; twice++) {
        SVX_LAUNCH(c->plan.ctx, shift_indices, c->plan.owned, c->items, 1, c->items);
        svx_exchange_run(&c->plan, sizeof *c->items, c->items);
    }
    SVX_LAUNCH(c->plan.ctx, shift_indices, c->plan.ghosts, c->items + c->plan.owned, 0, c->seen);
}

static void a_recording_repeats_its_exchanges(void **state)
{
    svx_context *ctx = context_of(state);
    SVX_SCRATCH(scratch, ctx);
    counting c = {.plan = random_plan(&scratch, 100, 5)};
    c.items = test_backend(ctx, svx_exchange_size(&c.plan) * sizeof *c.items);
    c.seen = test_backend(ctx, c.plan.ghosts * sizeof *c.seen);
    SVX_LAUNCH(ctx, shift_indices, c.plan.owned, NULL, (size_t)c.plan.first, c.items);
    void *recording = NULL;
    for (int64_t round = 1; round <= 3; round++) {
        ctx->device->repeat(ctx, count_and_exchange, &c, &recording);
        const uint32_t *seen = test_download(ctx, c.seen, c.plan.ghosts * sizeof *seen);
        for (size_t i = 0; i < c.plan.ghosts; i++)
            assert_int_equal(seen[i], c.plan.ghost_ids[i] + 2 * round);
    }
    assert_int_equal(recording != NULL, ctx->backend == SVX_BACKEND_CUDA);
    ctx->device->forget(ctx, recording);
}

/* Some are several pieces long, and some are empty. */
static int64_t items_between(int from, int to)
{
    return (from + 2 * to) % 4 == 1 ? 1100000 + from : (from + 2 * to) % 4 * 100;
}

static void a_migration_keeps_the_order_of_the_senders(void **state)
{
    svx_context *ctx = context_of(state);
    SVX_SCRATCH(scratch, ctx);
    int64_t *bounds = test_host(((size_t)ctx->ranks + 1) * sizeof *bounds), size = 0;
    for (int rank = 0; rank < ctx->ranks; rank++) {
        bounds[rank + 1] = bounds[rank] + items_between(ctx->rank, rank);
        size += items_between(rank, ctx->rank);
    }
    size_t bytes = (size_t)bounds[ctx->ranks] * sizeof(int64_t);
    int64_t *items = test_host(bytes);
    for (int rank = 0; rank < ctx->ranks; rank++)
        for (int64_t k = 0; k < items_between(ctx->rank, rank); k++)
            items[bounds[rank] + k] = (k * ctx->ranks + ctx->rank) * ctx->ranks + rank;

    svx_migration migration;
    assert_ok(ctx, svx_migration_plan(&scratch, bounds, sizeof *items, &migration));
    assert_int_equal(migration.size, size);
    int64_t *moved = test_backend(ctx, migration.size * sizeof *moved), wrong = 0;
    svx_migration_run(&migration, sizeof *items, test_upload(ctx, items, bytes), moved);
    const int64_t *got = test_download(ctx, moved, migration.size * sizeof *got);
    for (int rank = 0; rank < ctx->ranks; rank++)
        for (int64_t k = 0; k < items_between(rank, ctx->rank); k++)
            wrong += *got++ != (k * ctx->ranks + rank) * ctx->ranks + ctx->rank;
    assert_int_equal(wrong, 0);
}

/* Large enough for two distributed levels. */
static box large_noise(const svx_context *ctx, size_t phases)
{
    int64_t edge = ctx->backend == SVX_BACKEND_CUDA ? 256 : 88;
    return box_noise(box_empty(edge, edge, edge, phases), 0.6, 6);
}

/* A ghost that is read too early would be stale, and change the error of every iteration. */
static void split_passes_converge_as_whole_ones_do(void **state)
{
    svx_context *ctx = context_of(state);
    svx_grid *grid = box_grid(ctx, large_noise(ctx, 2));
    size_t usual = ctx->comm->least_overlapped_ghosts;
    svx_diffusion_result results[2];
    for (int is_split = 0; is_split < 2; is_split++) {
        svx_diffusion *diffusion = NULL;
        const svx_diffusion_result *result = NULL;
        ctx->comm->least_overlapped_ghosts = is_split ? 1 : SIZE_MAX;
        assert_ok(ctx, svx_diffusion_create(grid, 2, (double[]){1, 0.1}, &diffusion));
        assert_ok(ctx, svx_diffusion_solve(diffusion, SVX_X, 1e-3, NULL, &result));
        results[is_split] = *result;
        svx_diffusion_destroy(diffusion);
    }
    ctx->comm->least_overlapped_ghosts = usual;
    assert_int_equal(results[1].iterations, results[0].iterations);
    assert_close(results[1].d_eff, results[0].d_eff, 1e-12);
    svx_grid_destroy(grid);
}

/* MINRES and CG rely on that, and one stale ghost would spoil it. */
static void a_distributed_linear_cycle_is_symmetric(void **state)
{
    svx_context *ctx = context_of(state);
    box b = large_noise(ctx, 1);
    svx_grid *grid = box_grid(ctx, b);
    svx_poisson_cycle *cycle = NULL;
    assert_ok(ctx, svx_poisson_cycle_create(
                       grid, &(svx_poisson_problem){.a.constant = 1, .b.constant = 1e-3}, &cycle));
    double *in[2], *out[2], across[2] = {0, 0};
    for (uint64_t k = 0, seed = 0; k < 2; k++) {
        in[k] = test_host(b.volume * sizeof *in[k]);
        for (size_t v = 0; v < b.volume; v++) in[k][v] = b.label[v] ? test_uniform(&seed) - 0.5 : 0;
        svx_field *from = box_field(grid, b, "from", in[k]), *to = box_field(grid, b, "to", NULL);
        assert_ok(ctx, svx_poisson_cycle_apply(cycle, from, to));
        out[k] = box_values(to, b);
        svx_field_destroy(from);
        svx_field_destroy(to);
    }
    for (size_t v = 0; v < b.volume; v++)
        for (size_t k = 0; k < 2 && b.label[v]; k++) across[k] += in[k][v] * out[!k][v];
    assert_close(across[0], across[1], 1e-5); /* coarse levels hold floats */
    svx_poisson_cycle_destroy(cycle);
    svx_grid_destroy(grid);
}

TEST_MAIN(TEST(every_way_of_exchanging_fills_the_ghosts), TEST(buffers_never_overlap),
          TEST(a_derived_plan_fetches_the_parents_of_the_ghosts),
          TEST(a_merged_plan_fills_all_its_parts), TEST(a_recording_repeats_its_exchanges),
          TEST(a_migration_keeps_the_order_of_the_senders),
          TEST(split_passes_converge_as_whole_ones_do),
          TEST(a_distributed_linear_cycle_is_symmetric))
