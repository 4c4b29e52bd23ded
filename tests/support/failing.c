#include "support/failing.h"

#include "core/context.h"
#include "support/ranks.h"

size_t fail_each_allocation_on(svx_context *ctx, int rank, svx_status (*attempt)(void *),
                               void (*check)(void *), void *argument)
{
    size_t held = ctx->allocations;
    for (size_t failures = 0;; failures++) {
        ctx->failing_allocation = ctx->rank == rank ? failures + 1 : 0;
        svx_status status = attempt(argument);
        uint8_t failed = ctx->failing_allocation == 0;
        ctx->failing_allocation = 0;
        test_all_reduce(ctx, SVX_MIN, SVX_U8, 1, &failed);
        assert_status(ctx, status, failed ? SVX_ERR_MEMORY : SVX_OK);
        if (!failed) return failures;
        assert_int_equal(ctx->allocations, held);
        if (check) check(argument);
    }
}
