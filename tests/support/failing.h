/* Running out of memory, at every point of a call in turn. */
#ifndef SVX_TESTS_FAILING_H
#define SVX_TESTS_FAILING_H

#include "support/test.h"

/* Calls `attempt` with each allocation of `rank` failing in turn, until it succeeds. Each failure
 * must be SVX_ERR_MEMORY on all ranks and lose no memory, and then `check`, if given, must pass.
 * Returns the number of failures. */
size_t fail_each_allocation_on(svx_context *ctx, int rank, svx_status (*attempt)(void *),
                               void (*check)(void *), void *argument);

/* On the middle rank. */
#define fail_each_allocation(ctx, ...)                                                             \
    fail_each_allocation_on(ctx, svx_context_ranks(ctx) / 2, __VA_ARGS__)

#endif
