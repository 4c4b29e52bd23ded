#include <string.h>

#include "mpi/collective.h"
#include "support/failing.h"

static svx_status sum_unless_last(svx_context *ctx, int64_t *value)
{
    if (ctx->rank == ctx->ranks - 1) return svx_fail(ctx, SVX_ERR_INPUT, "the last rank gave up");
    return svx_all_reduce(ctx, SVX_SUM, SVX_I64, 1, value);
}

static void one_rank_failing_early_ends_a_collective_on_all(void **state)
{
    svx_context *ctx = *state;
    int64_t value = 1;
    assert_status(ctx, svx_agree(ctx, sum_unless_last(ctx, &value)), SVX_ERR_INPUT);
    assert_string_equal(svx_context_message(ctx), "the last rank gave up");
    assert_ok(ctx, svx_all_reduce(ctx, SVX_SUM, SVX_I64, 1, &value));
    assert_int_equal(value, ctx->ranks);
}

/* Short lists ride on the agreement and long ones do not. Odd ranks set the top bit. */
static void unsigned_numbers_keep_their_order_in_a_reduction(void **state)
{
    enum { MOST = SVX_CARRIED + 2 };
    svx_context *ctx = *state;
    uint64_t top = UINT64_C(1) << 63, ranks = (uint64_t)ctx->ranks;
    for (size_t count = 1; count <= MOST; count++) {
        uint64_t most[MOST], least[MOST];
        uint8_t sum[MOST];
        for (size_t k = 0; k < count; k++) {
            most[k] = least[k] = k + (ctx->rank % 2 ? top : 0);
            sum[k] = (uint8_t)(60 + k % 8);
        }
        assert_ok(ctx, svx_all_reduce(ctx, SVX_MAX, SVX_U64, count, most));
        assert_ok(ctx, svx_all_reduce(ctx, SVX_MIN, SVX_U64, count, least));
        assert_ok(ctx, svx_all_reduce(ctx, SVX_SUM, SVX_U8, count, sum));
        for (size_t k = 0; k < count; k++) {
            assert_int_equal(most[k], k + (ranks > 1 ? top : 0));
            assert_int_equal(least[k], k);
            assert_int_equal(sum[k], (60 + k % 8) * ranks);
        }
    }
}

static void parcels_reach_their_ranks(void **state)
{
    svx_context *ctx = *state;
    SVX_SCRATCH(scratch, ctx);
    int64_t *firsts = NULL; /* rank r gets r items from everyone */
    assert_ok(ctx, svx_number_globally(&scratch, (size_t)ctx->rank, &firsts));
    int *items = test_host((size_t)firsts[ctx->ranks] * sizeof *items);
    for (int64_t i = 0; i < firsts[ctx->ranks]; i++)
        items[i] = 100 * ctx->rank + svx_owner_of(ctx, firsts, i);

    svx_parcels got;
    assert_ok(ctx, svx_deliver(&scratch, (svx_parcels){items, sizeof *items, firsts}, &got));
    assert_int_equal(got.firsts[ctx->ranks], ctx->ranks * ctx->rank);
    for (int i = 0; i < ctx->ranks * ctx->rank; i++)
        assert_int_equal(((int *)got.items)[i], 100 * (i / ctx->rank) + ctx->rank);
}

/* Short lists ride on the agreement and long ones do not. */
static void every_rank_gathers_every_ranks_bytes(void **state)
{
    svx_context *ctx = *state;
    for (size_t bytes = 1; bytes <= 2 * sizeof(uint64_t[SVX_CARRIED]); bytes += 13) {
        size_t total = bytes * (size_t)ctx->ranks;
        uint8_t *want = test_host(total), *got = test_host(total);
        for (size_t i = 0; i < total; i++) want[i] = (uint8_t)(i % 251);
        assert_ok(ctx, svx_all_gather(ctx, bytes, want + bytes * (size_t)ctx->rank, got));
        assert_memory_equal(got, want, total);
    }
}

/* Everyone sends everyone a few megabytes, in items that straddle the ends of the messages. */
static svx_status deliver_long_parcels(void *context)
{
    enum { EACH = 200000 };
    svx_context *ctx = context;
    SVX_SCRATCH(scratch, ctx);
    int all = EACH * ctx->ranks, (*items)[3] = test_host((size_t)all * sizeof *items), wrong = 0;
    int64_t *firsts = test_host(((size_t)ctx->ranks + 1) * sizeof *firsts);
    for (int rank = 0; rank <= ctx->ranks; rank++) firsts[rank] = (int64_t)EACH * rank;
    for (int i = 0; i < all; i++) memcpy(items[i], (int[]){ctx->rank, i, -i}, sizeof *items);

    svx_parcels got;
    SVX_TRY(
        svx_agree(ctx, svx_deliver(&scratch, (svx_parcels){items, sizeof *items, firsts}, &got)));
    assert_memory_equal(got.firsts, firsts, ((size_t)ctx->ranks + 1) * sizeof *firsts);
    items = got.items;
    for (int i = 0; i < all; i++) {
        int sent_as = EACH * ctx->rank + i % EACH;
        wrong += memcmp(items[i], (int[]){i / EACH, sent_as, -sent_as}, sizeof *items) != 0;
    }
    assert_int_equal(wrong, 0);
    return SVX_OK;
}

static void long_parcels_arrive_whole_or_all_ranks_fail(void **state)
{
    svx_context *ctx = *state;
    assert_true(fail_each_allocation(ctx, deliver_long_parcels, NULL, ctx) > 2);
}

TEST_MAIN(TEST(every_rank_gathers_every_ranks_bytes),
          TEST(long_parcels_arrive_whole_or_all_ranks_fail),
          TEST(one_rank_failing_early_ends_a_collective_on_all),
          TEST(unsigned_numbers_keep_their_order_in_a_reduction), TEST(parcels_reach_their_ranks))
