#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sparvox/version.h>

#include "support/test.h"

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
    if (svx_context_ranks(ctx) == 1) return;
    svx_backend before = svx_context_backend(ctx),
                wanted = svx_context_rank(ctx) == 0 ? SVX_BACKEND_CPU : SVX_BACKEND_AUTO;
    assert_status(ctx, svx_context_use(ctx, wanted), SVX_ERR_ARGUMENT);
    assert_non_null(strstr(svx_context_message(ctx), "different back ends"));
    assert_int_equal(svx_context_backend(ctx), before);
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

static void a_rank_works_alone_and_then_tells_the_others(void **state)
{
    svx_context *ctx = *state, *alone = NULL;
    int64_t value = 7 + svx_context_rank(ctx);
    if (svx_context_rank(ctx) == svx_context_ranks(ctx) - 1) {
        assert_ok(ctx, svx_context_create_alone(ctx, &alone));
        assert_int_equal(svx_context_ranks(alone), 1);
        assert_int_equal(svx_context_backend(alone), svx_context_backend(ctx));
        assert_string_equal(svx_context_device(alone), svx_context_device(ctx));
        value = svx_context_largest(alone, value);
        svx_context_destroy(alone);
    }
    svx_context_broadcast(ctx, svx_context_ranks(ctx) - 1, &value, sizeof value);
    assert_int_equal(value, 6 + svx_context_ranks(ctx));
}

static void all_ranks_learn_the_largest_value(void **state)
{
    svx_context *ctx = *state;
    assert_int_equal(svx_context_largest(ctx, svx_context_rank(ctx) - 1),
                     svx_context_ranks(ctx) - 2);
}

/* Rank r brings r letters, so the first brings none. */
static void the_first_rank_gathers_in_order(void **state)
{
    svx_context *ctx = *state;
    int rank = svx_context_rank(ctx), ranks = svx_context_ranks(ctx);
    char *mine = memset(test_host((size_t)rank + 1), 'a' + rank, (size_t)rank);
    void *all = NULL;
    size_t bytes = 0;
    assert_ok(ctx, svx_context_gather(ctx, mine, (size_t)rank, &all, &bytes));
    assert_int_equal(all != NULL, rank == 0);
    assert_int_equal(bytes, rank == 0 ? ranks * (ranks - 1) / 2 : 0);
    assert_true(!all || memcmp(all, "bccdddeeee", bytes) == 0);
    free(all);
}

TEST_MAIN(TEST(an_impossible_request_fails_and_leaves_the_context_usable),
          TEST(the_back_end_stays_while_its_memory_is_in_use),
          TEST(ranks_that_differ_in_the_back_end_get_an_error),
          TEST(a_failed_creation_has_a_message_too), TEST(auto_says_why_it_stays_on_the_cpu),
          TEST(the_library_has_the_version_of_its_headers),
          TEST(a_rank_works_alone_and_then_tells_the_others),
          TEST(all_ranks_learn_the_largest_value), TEST(the_first_rank_gathers_in_order))
