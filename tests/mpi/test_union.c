/* Union-find across ranks, with few links and with so many that no rank may gather them. */
#include "mpi/union.h"
#include "support/failing.h"

typedef struct graph {
    svx_context *ctx;
    int64_t *firsts, *ours, *theirs;
    size_t edges;
    int64_t *label, *size, *flags; /* of every id; the last two are kept at the labels */
} graph;

static int64_t flag_of(int64_t id)
{
    return INT64_C(1) << id % 61;
}

static int64_t label_of(const graph *g, int64_t id)
{
    while (g->label[id] != id) id = g->label[id] = g->label[g->label[id]];
    return id;
}

static void join(graph *g, int64_t a, int64_t b)
{
    const int64_t ends[] = {a, b}, *own = g->firsts + g->ctx->rank;
    for (int side = 0; side < 2; side++) {
        if (ends[side] < own[0] || ends[side] >= own[1]) continue;
        g->ours[g->edges] = ends[side];
        g->theirs[g->edges++] = ends[!side];
    }
    a = label_of(g, a), b = label_of(g, b);
    g->label[a > b ? a : b] = a > b ? b : a;
}

/* Paths through the shuffled ids, with some edges twice. Of three or more ranks, one has no ids. */
static graph random_paths(svx_context *ctx, int64_t ids, uint64_t mean_length)
{
    size_t bytes = (size_t)ids * sizeof(int64_t);
    graph g = {ctx,
               test_host(((size_t)ctx->ranks + 1) * sizeof(int64_t)),
               test_host(4 * bytes),
               test_host(4 * bytes),
               0,
               test_host(bytes),
               test_host(bytes),
               test_host(bytes)};
    for (int rank = 1; rank <= ctx->ranks; rank++)
        g.firsts[rank] = svx_share_begins(ctx, ids, rank);
    if (ctx->ranks > 2) g.firsts[1] = 0;
    int64_t *order = test_host(bytes);
    uint64_t seed = (uint64_t)ids;
    for (int64_t id = 0; id < ids; id++) {
        uint64_t place = test_random(&seed) % (uint64_t)(id + 1);
        order[id] = order[place];
        g.label[id] = order[place] = id;
    }
    for (int64_t i = 1; i < ids; i++) {
        if (test_random(&seed) % mean_length == 0) continue;
        join(&g, order[i - 1], order[i]);
        if (i % 5 == 0) join(&g, order[i], order[i - 1]);
    }
    for (int64_t id = 0; id < ids; id++) {
        g.size[label_of(&g, id)]++;
        g.flags[label_of(&g, id)] |= flag_of(id);
    }
    return g;
}

static svx_status unite_and_check(const graph *g)
{
    SVX_SCRATCH(scratch, g->ctx);
    svx_union sets;
    SVX_TRY(svx_union_create(&scratch, g->firsts, g->edges, g->ours, g->theirs, &sets));
    int64_t *sums = SVX_NEW_HOST(&scratch, int64_t, sets.nodes), wrong = 0;
    int64_t *flags = SVX_NEW_HOST(&scratch, int64_t, sets.nodes);
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < sets.nodes; i++) sums[i] = 1, flags[i] = flag_of(sets.ids[i]);
    SVX_TRY(svx_union_reduce(&sets, sums, flags));
    for (size_t i = 0; i < sets.nodes; i++) {
        int64_t label = label_of(g, sets.ids[i]);
        wrong +=
            sets.labels[i] != label || sums[i] != g->size[label] || flags[i] != g->flags[label];
    }
    SVX_TRY(svx_all_reduce(g->ctx, SVX_SUM, SVX_I64, 1, &wrong));
    assert_int_equal(wrong, 0);
    return SVX_OK;
}

static svx_status attempt(void *argument)
{
    const graph *g = argument;
    return svx_agree(g->ctx, unite_and_check(g));
}

static void sets_match_those_of_a_serial_loop(void **state)
{
    const int64_t sizes[] = {1, 2, 1000, INT64_C(5) * SVX_FEW_LINKS};
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++)
        for (uint64_t length = 2; length <= 2000000; length *= 100) {
            graph g = random_paths(*state, sizes[k], length);
            assert_ok(g.ctx, attempt(&g));
            test_free_all(state);
        }
}

/* These links take a round of hooking before they are few. */
static void a_rank_without_memory_stops_all(void **state)
{
    graph g = random_paths(*state, SVX_FEW_LINKS * 5 / 4, 10);
    assert_true(fail_each_allocation(g.ctx, attempt, NULL, &g) > 50);
}

TEST_MAIN(TEST(sets_match_those_of_a_serial_loop), TEST(a_rank_without_memory_stops_all))
