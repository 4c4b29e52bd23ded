#include <stdio.h>
#include <string.h>

#include <sparvox/version.h>

#include "mpi/collective.h"
#include "support/test.h"

static void memory_is_counted_and_given_back(void **state)
{
    svx_context *ctx = *state;
    size_t before = ctx->allocations;
    {
        SVX_SCRATCH(scratch, ctx);
        double *first = SVX_NEW(&scratch, double, 1000);
        assert_non_null(SVX_NEW(&scratch, char, 24));
        assert_non_null(SVX_NEW_PINNED(&scratch, char, 0));
        assert_int_equal(ctx->bytes, 8024);
        svx_arena_drop(&scratch, first);
        assert_int_equal(ctx->bytes, 24);
    }
    assert_int_equal(ctx->bytes, 0);
    assert_int_equal(ctx->allocations, before);
    assert_int_equal(svx_context_peak_bytes(ctx), 8024);
}

static void an_impossible_request_fails_and_leaves_the_context_usable(void **state)
{
    svx_context *ctx = *state;
    void *memory = &memory;
    assert_status(ctx, svx_malloc(ctx, SIZE_MAX, &memory), SVX_ERR_MEMORY);
    assert_null(memory);
    assert_non_null(strstr(svx_context_message(ctx), "out of"));
    const char *copy = test_download(ctx, test_upload(ctx, "voxel", 6), 6);
    assert_string_equal(copy, "voxel");
}

static void the_back_end_stays_while_its_memory_is_in_use(void **state)
{
    svx_context *ctx = *state;
    test_backend(ctx, 8);
    assert_status(ctx, svx_context_use(ctx, SVX_BACKEND_CPU), SVX_ERR_ARGUMENT);
}

static void ranks_that_differ_in_the_back_end_get_an_error(void **state)
{
    svx_context *ctx = *state;
    if (ctx->ranks == 1) return;
    svx_backend before = ctx->backend, wanted = ctx->rank == 0 ? SVX_BACKEND_CPU : SVX_BACKEND_AUTO;
    assert_status(ctx, svx_context_use(ctx, wanted), SVX_ERR_ARGUMENT);
    assert_non_null(strstr(svx_context_message(ctx), "different back ends"));
    assert_int_equal(ctx->backend, before);
}

static void a_failed_creation_has_a_message_too(void **state)
{
    (void)state;
    assert_non_null(strstr(svx_context_message(NULL), "no context"));
}

static void auto_says_why_it_stays_on_the_cpu(void **state)
{
    (void)state;
    svx_context *ctx = NULL;
    assert_ok(ctx, svx_context_create(&ctx));
    assert_ok(ctx, svx_context_use(ctx, SVX_BACKEND_AUTO));
    bool on_cpu = svx_context_backend(ctx) == SVX_BACKEND_CPU;
    assert_int_equal(svx_context_gpu(ctx) < 0, on_cpu);
    assert_int_equal(strstr(svx_context_message(ctx), "GPU: ") != NULL, on_cpu);
    svx_context_destroy(ctx);
}

static void the_library_has_the_version_of_its_headers(void **state)
{
    (void)state;
    char want[40];
    snprintf(want, sizeof want, "%d.%d.%d", SVX_VERSION_MAJOR, SVX_VERSION_MINOR,
             SVX_VERSION_PATCH);
    assert_string_equal(svx_version(), want);
}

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

static void a_rank_works_alone_and_then_tells_the_others(void **state)
{
    svx_context *ctx = *state, *alone = NULL;
    int64_t value = 7 + ctx->rank;
    if (ctx->rank == ctx->ranks - 1) {
        assert_ok(ctx, svx_context_create_alone(ctx, &alone));
        assert_int_equal(svx_context_ranks(alone), 1);
        assert_int_equal(svx_context_backend(alone), ctx->backend);
        assert_string_equal(svx_context_device(alone), svx_context_device(ctx));
        assert_ok(alone, svx_all_reduce(alone, SVX_SUM, SVX_I64, 1, &value));
        svx_context_destroy(alone);
    }
    svx_context_broadcast(ctx, ctx->ranks - 1, &value, sizeof value);
    assert_int_equal(value, 6 + ctx->ranks);
}

TEST_MAIN(TEST(memory_is_counted_and_given_back),
          TEST(an_impossible_request_fails_and_leaves_the_context_usable),
          TEST(the_back_end_stays_while_its_memory_is_in_use),
          TEST(ranks_that_differ_in_the_back_end_get_an_error),
          TEST(a_failed_creation_has_a_message_too), TEST(auto_says_why_it_stays_on_the_cpu),
          TEST(the_library_has_the_version_of_its_headers),
          TEST(one_rank_failing_early_ends_a_collective_on_all),
          TEST(unsigned_numbers_keep_their_order_in_a_reduction), TEST(parcels_reach_their_ranks),
          TEST(a_rank_works_alone_and_then_tells_the_others))
