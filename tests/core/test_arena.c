#include "core/arena.h"
#include "core/context.h"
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

TEST_MAIN(TEST(memory_is_counted_and_given_back))
