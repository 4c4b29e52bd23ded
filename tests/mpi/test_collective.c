#include "mpi/collective.h"
#include "support/test.h"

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
    enum { MOST = 6 };
    svx_context *ctx = *state;
    uint64_t top = UINT64_C(1) << 63, ranks = (uint64_t)ctx->ranks;
    for (size_t count = 1; count <= MOST; count++) {
        uint64_t most[MOST], least[MOST];
        uint8_t sum[MOST];
        for (size_t k = 0; k < count; k++) {
            most[k] = least[k] = k + (ctx->rank % 2 ? top : 0);
            sum[k] = (uint8_t)(60 + k);
        }
        assert_ok(ctx, svx_all_reduce(ctx, SVX_MAX, SVX_U64, count, most));
        assert_ok(ctx, svx_all_reduce(ctx, SVX_MIN, SVX_U64, count, least));
        assert_ok(ctx, svx_all_reduce(ctx, SVX_SUM, SVX_U8, count, sum));
        for (size_t k = 0; k < count; k++) {
            assert_int_equal(most[k], k + (ranks > 1 ? top : 0));
            assert_int_equal(least[k], k);
            assert_int_equal(sum[k], (60 + k) * ranks);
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

TEST_MAIN(TEST(one_rank_failing_early_ends_a_collective_on_all),
          TEST(unsigned_numbers_keep_their_order_in_a_reduction), TEST(parcels_reach_their_ranks))
