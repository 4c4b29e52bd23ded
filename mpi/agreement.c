/* Agreeing on failures: the status reduction, the broadcast of its message, and the reductions that
 * it carries. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "core/timers.h"
#include "kernels/containers/sparse/element_shared.h"
#include "mpi/binned_sum.h"
#include "mpi/collective.h"
#include "mpi/comm.h"

enum { STATUSES = 256, CARRIED_SUMS = 4, SUMS_AT_ONCE = 512 };

/* Every agreement reduces this same struct, so ranks in different calls still match. It also
 * compares one value, and carries a payload of a few numbers that then need no second reduction. */
typedef struct status_reduction {
    int64_t first_failure, failures, least_value, most_value;
    svx_record_format format; /* of the payload; its width is their number */
    uint64_t payload[SVX_CARRIED];
    svx_binned_sum sums[CARRIED_SUMS]; /* in their place, for a sum of doubles */
} status_reduction;

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's
static void merge_statuses(void *others, void *ours, int *count, MPI_Datatype *type)
{
    (void)type;
    const status_reduction *from = others;
    for (status_reduction *to = ours, *end = to + *count; to < end; to++, from++) {
        if (from->first_failure < to->first_failure) to->first_failure = from->first_failure;
        to->failures += from->failures;
        if (from->least_value < to->least_value) to->least_value = from->least_value;
        if (from->most_value > to->most_value) to->most_value = from->most_value;
        for (uint32_t k = 0; k < to->format.width; k++)
            to->payload[k] = svx_element_combine(to->format, to->payload[k], from->payload[k]);
        for (size_t k = 0; k < CARRIED_SUMS; k++)
            to->sums[k] = svx_binned_sum_add(to->sums[k], from->sums[k]);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's
static void add_sums(void *others, void *ours, int *count, MPI_Datatype *type)
{
    (void)type;
    const svx_binned_sum *from = others;
    svx_binned_sum *to = ours;
    for (int k = 0; k < *count; k++) to[k] = svx_binned_sum_add(to[k], from[k]);
}

void svx_reductions_create(svx_comm *comm)
{
    comm->status_reduction = svx_item_type(sizeof(status_reduction));
    MPI_Op_create(merge_statuses, true, &comm->merge_statuses);
    comm->binned_sum = svx_item_type(sizeof(svx_binned_sum));
    MPI_Op_create(add_sums, true, &comm->add_sums);
}

void svx_reductions_free(svx_comm *comm)
{
    MPI_Op_free(&comm->add_sums);
    MPI_Type_free(&comm->binned_sum);
    MPI_Op_free(&comm->merge_statuses);
    MPI_Type_free(&comm->status_reduction);
}

static void reduce(svx_context *ctx, void *values, size_t count, MPI_Datatype type, MPI_Op op)
{
    int bytes = 0;
    MPI_Type_size(type, &bytes);
    svx_count_collective(ctx, count * (size_t)bytes);
    SVX_IN_MPI(ctx, MPI_Allreduce(MPI_IN_PLACE, values, (int)count, type, op, ctx->comm->all));
}

void svx_context_broadcast(svx_context *ctx, int from, void *memory, size_t bytes)
{
    svx_count_collective(ctx, bytes);
    for (size_t done = 0; done < bytes; done += INT_MAX)
        SVX_IN_MPI(ctx, MPI_Bcast((char *)memory + done, (int)svx_min_size(bytes - done, INT_MAX),
                                  MPI_BYTE, from, ctx->comm->all));
}

/* Appends the rank and its host to the message, if the job has several hosts. */
static void name_host(svx_context *ctx)
{
    if (ctx->comm->ranks_on_node == ctx->ranks) return;
    char place[sizeof(svx_host_name) + 32];
    size_t bytes = 1 + (size_t)snprintf(place, sizeof place, " (rank %d on %s)", ctx->rank,
                                        svx_this_host().text);
    memcpy(ctx->message + strnlen(ctx->message, SVX_MESSAGE_BYTES - bytes), place, bytes);
}

static svx_status reduce_status(svx_context *ctx, svx_status status, status_reduction *all)
{
    all->first_failure = (int64_t)(status == SVX_OK ? ctx->ranks : ctx->rank) * STATUSES + status;
    all->failures = status != SVX_OK;
    reduce(ctx, all, 1, ctx->comm->status_reduction, ctx->comm->merge_statuses);
    if (all->first_failure % STATUSES == SVX_OK) return SVX_OK;
    int first = (int)(all->first_failure / STATUSES);
    if (ctx->rank == first && all->failures < ctx->ranks) name_host(ctx);
    svx_context_broadcast(ctx, first, ctx->message, SVX_MESSAGE_BYTES);
    ctx->failure_is_agreed = true;
    return (svx_status)(all->first_failure % STATUSES);
}

/* Unequal values are an error. A rank without a `complaint` is in another call than the rest, and
 * gets their message. */
static svx_status agree_on(svx_context *ctx, svx_status status, status_reduction *all,
                           const char *complaint)
{
    if (ctx->ranks == 1 || (status != SVX_OK && ctx->failure_is_agreed)) return status;
    SVX_TRY(reduce_status(ctx, status, all));
    if (all->least_value == all->most_value) return SVX_OK;
    return reduce_status(ctx, complaint ? svx_fail(ctx, SVX_ERR_ARGUMENT, "%s", complaint) : SVX_OK,
                         all);
}

svx_status svx_first_failure(svx_context *ctx, svx_status status)
{
    return agree_on(ctx, status, &(status_reduction){0}, NULL);
}

svx_status svx_require_same_with(svx_context *ctx, int64_t value, const char *complaint,
                                 uint64_t *bits)
{
    status_reduction all = {0, 0, value, value, {SVX_U64, SVX_OR, 1, 1}, .payload = {*bits}};
    SVX_TRY(agree_on(ctx, SVX_OK, &all, complaint));
    *bits = all.payload[0];
    return SVX_OK;
}

svx_status svx_require_same(svx_context *ctx, int64_t value, const char *complaint)
{
    return svx_require_same_with(ctx, value, complaint, &(uint64_t){0});
}

static void flip_top_bits(svx_record_format format, void *values)
{
    uint64_t top = UINT64_C(1) << (8 * svx_type_bytes(format.type) - 1);
    for (size_t k = 0; k < format.width; k++)
        svx_element_store(format, values, 0, k, svx_element_load(format, values, 0, k) ^ top);
}

/* Some MPI libraries compare unsigned numbers as if they had a sign. So those go as signed ones,
 * which have the same order once the top bit is flipped. */
void svx_reduce_unchecked(svx_context *ctx, svx_operator op, svx_type type, size_t count,
                          void *values)
{
    svx_record_format format = {type, op, (uint32_t)count, 1};
    MPI_Op ops[] = {
        [SVX_SUM] = MPI_SUM, [SVX_MIN] = MPI_MIN, [SVX_MAX] = MPI_MAX, [SVX_OR] = MPI_BOR};
    MPI_Datatype types[] = {
        [SVX_U8] = MPI_INT8_T,   [SVX_I32] = MPI_INT32_T, [SVX_U32] = MPI_INT32_T,
        [SVX_I64] = MPI_INT64_T, [SVX_U64] = MPI_INT64_T, [SVX_F32] = MPI_FLOAT,
        [SVX_F64] = MPI_DOUBLE};
    bool is_unsigned = format.type == SVX_U8 || format.type == SVX_U32 || format.type == SVX_U64;
    bool flips = is_unsigned && (format.op == SVX_MIN || format.op == SVX_MAX);
    if (!flips) types[SVX_U8] = MPI_UINT8_T; /* Open MPI's sums of bytes stop at the type's limit */
    if (flips) flip_top_bits(format, values);
    reduce(ctx, values, format.width, types[format.type], ops[format.op]);
    if (flips) flip_top_bits(format, values);
}

void svx_sum_unchecked(svx_context *ctx, size_t count, double *values)
{
    svx_binned_sum sums[SUMS_AT_ONCE];
    for (size_t first = 0; first < count && ctx->ranks > 1; first += SUMS_AT_ONCE) {
        size_t some = count - first < SUMS_AT_ONCE ? count - first : SUMS_AT_ONCE;
        for (size_t k = 0; k < some; k++) sums[k] = svx_binned_sum_of(values[first + k]);
        reduce(ctx, sums, some, ctx->comm->binned_sum, ctx->comm->add_sums);
        for (size_t k = 0; k < some; k++) values[first + k] = svx_binned_sum_round(sums[k]);
    }
}

static svx_status sum_doubles(svx_context *ctx, size_t count, double *values)
{
    status_reduction all = {0};
    size_t carried = count <= CARRIED_SUMS ? count : 0;
    for (size_t k = 0; k < carried; k++) all.sums[k] = svx_binned_sum_of(values[k]);
    SVX_TRY(agree_on(ctx, SVX_OK, &all, NULL));
    for (size_t k = 0; k < carried; k++) values[k] = svx_binned_sum_round(all.sums[k]);
    svx_sum_unchecked(ctx, count - carried, values);
    return SVX_OK;
}

svx_status svx_all_reduce(svx_context *ctx, svx_operator op, svx_type type, size_t count,
                          void *values)
{
    if (ctx->ranks == 1) return SVX_OK;
    if (op == SVX_SUM && type == SVX_F64) return sum_doubles(ctx, count, values);
    if (count > SVX_CARRIED) {
        SVX_TRY(svx_agree(ctx, SVX_OK));
        svx_reduce_unchecked(ctx, op, type, count, values);
        return SVX_OK;
    }
    svx_record_format format = {type, op, (uint32_t)count, 1};
    status_reduction all = {.format = format};
    for (size_t k = 0; k < count; k++) all.payload[k] = svx_element_load(format, values, 0, k);
    SVX_TRY(agree_on(ctx, SVX_OK, &all, NULL));
    for (size_t k = 0; k < count; k++) svx_element_store(format, values, 0, k, all.payload[k]);
    return SVX_OK;
}

int64_t svx_context_largest(svx_context *ctx, int64_t value)
{
    reduce(ctx, &value, 1, MPI_INT64_T, MPI_MAX);
    return value;
}

size_t svx_context_peak_bytes(svx_context *ctx)
{
    return (size_t)svx_context_largest(ctx, (int64_t)ctx->peak_bytes);
}
