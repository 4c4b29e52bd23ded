/* Collective operations on host memory, and the way that ranks fail together.
 *
 * Every operation here that returns a status first agrees that all ranks are still well. A rank
 * that fails on its own simply returns, up to the public call, which ends in svx_agree(ctx,
 * status). That call matches whichever agreement the other ranks reach next, so they all learn of
 * the failure before any of them waits for data. */
#ifndef SVX_MPI_COLLECTIVE_H
#define SVX_MPI_COLLECTIVE_H

#include <sparvox/types.h>

#include "core/context.h"

SVX_BEGIN_DECLS

svx_status svx_first_failure(svx_context *ctx, svx_status status);

/* The status and message of the lowest rank that failed, on all ranks. A failure that has been
 * agreed already passes straight through. */
static inline svx_status svx_agree(svx_context *ctx, svx_status status)
{
    svx_status agreed = svx_first_failure(ctx, status);
    return agreed != SVX_OK ? agreed : status; /* spelled out for the static analyser */
}

/* Takes the place of svx_agree after steps that end in a collective operation. That was the last
 * thing that could fail, so a success is agreed already. */
static inline svx_status svx_agree_if_failed(svx_context *ctx, svx_status status)
{
    return status == SVX_OK ? SVX_OK : svx_agree(ctx, status);
}

/* The numbers that an agreement carries along, so that they need no round of their own. */
enum { SVX_CARRIED = 64 };

/* Combines `count` values in place, with SVX_SUM, SVX_MIN, SVX_MAX or (integers) SVX_OR. A sum of
 * doubles has the same bits in any order, but the agreement carries only four of those. */
svx_status svx_all_reduce(svx_context *ctx, svx_operator op, svx_type type, size_t count,
                          void *values);
/* SVX_ERR_ARGUMENT on all ranks, with the message `complaint`, unless they all pass the same
 * `value`. It also does the work of svx_agree, in the same reduction. */
svx_status svx_require_same(svx_context *ctx, int64_t value, const char *complaint);
/* The same, and each rank learns the `bits` that any has set. */
svx_status svx_require_same_with(svx_context *ctx, int64_t value, const char *complaint,
                                 uint64_t *bits);
/* Gives every rank each rank's `bytes` bytes, in rank order. */
svx_status svx_all_gather(svx_context *ctx, size_t bytes, const void *mine, void *all);

/* Numbers items across ranks: rank r has items (*firsts)[r] up to (*firsts)[r + 1]. */
svx_status svx_number_globally(svx_arena *arena, size_t count, int64_t **firsts);
/* Where the share of `rank` begins when `total` items are divided evenly. */
static inline int64_t svx_share_begins(const svx_context *ctx, int64_t total, int rank)
{
    return total / ctx->ranks * rank + total % ctx->ranks * rank / ctx->ranks;
}
/* The rank that has item `id` in a numbering by ranks. */
int svx_owner_of(const svx_context *ctx, const int64_t *firsts, int64_t id);
/* An all-gather in place: each rank brings its own range of `items` and gets the rest. */
svx_status svx_share(svx_context *ctx, const int64_t *firsts, size_t item_bytes, void *items);

/* Items of one size in host memory, grouped by the rank that they go to or came from. */
typedef struct svx_parcels {
    void *items;
    size_t item_bytes;
    int64_t *firsts; /* rank r's are firsts[r] up to firsts[r + 1] */
} svx_parcels;

/* Sends each rank its group, unless that is empty. What arrives is allocated in `arena`. A rank
 * that has no room for it fails alone. */
svx_status svx_deliver(svx_arena *arena, svx_parcels outgoing, svx_parcels *incoming);
/* The same for items that all go to one `rank`, or to none if that is the number of ranks. */
svx_status svx_deliver_to(svx_arena *arena, int rank, size_t count, size_t item_bytes,
                          const void *items, svx_parcels *incoming);

/* For inner loops: these allocate nothing, do not agree and cannot fail. Sums of doubles take the
 * second, which fixes their bits. */
void svx_reduce_unchecked(svx_context *ctx, svx_operator op, svx_type type, size_t count,
                          void *values);
void svx_sum_unchecked(svx_context *ctx, size_t count, double *values);

SVX_END_DECLS
#endif
