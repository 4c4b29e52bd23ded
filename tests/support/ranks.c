#include "support/ranks.h"

#include <mpi.h>

/* A lone rank runs without MPI. */
void test_all_reduce(svx_context *ctx, svx_operator op, svx_type type, size_t count, void *values)
{
    const MPI_Op ops[] = {
        [SVX_SUM] = MPI_SUM, [SVX_MIN] = MPI_MIN, [SVX_MAX] = MPI_MAX, [SVX_OR] = MPI_BOR};
    const MPI_Datatype types[] = {
        [SVX_U8] = MPI_UINT8_T,  [SVX_I32] = MPI_INT32_T,  [SVX_U32] = MPI_UINT32_T,
        [SVX_I64] = MPI_INT64_T, [SVX_U64] = MPI_UINT64_T, [SVX_F32] = MPI_FLOAT,
        [SVX_F64] = MPI_DOUBLE};
    if (svx_context_ranks(ctx) > 1)
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, types[type], ops[op], MPI_COMM_WORLD);
}

void test_barrier(svx_context *ctx)
{
    if (svx_context_ranks(ctx) > 1) MPI_Barrier(MPI_COMM_WORLD);
}
