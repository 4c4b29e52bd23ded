/* What tests need of MPI. A test's context spans all ranks. */
#ifndef SVX_TESTS_RANKS_H
#define SVX_TESTS_RANKS_H

#include <sparvox/types.h>

#include "support/test.h"

/* Combines `count` values in host memory over all ranks, in place. */
void test_all_reduce(svx_context *ctx, svx_operator op, svx_type type, size_t count, void *values);
void test_barrier(svx_context *ctx);

#endif
