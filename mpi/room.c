#include "mpi/room.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/backend/device/supply.h"
#include "mpi/comm.h"

/* The error that an estimate may have, and the bytes on a node that are not worth asking about. */
static const double MARGIN = 1.15, TRIFLE = 256e6;

typedef struct claim {
    double wanted;
    svx_supply supplies[SVX_SUPPLIES];
} claim;

/* The user's word replaces every limit, and stands where the process's own would. */
static svx_status make_claim(svx_context *ctx, double wanted, int neighbours, claim *out)
{
    out->wanted = wanted;
    for (int k = 0; k < SVX_SUPPLIES; k++)
        out->supplies[k] = (svx_supply){.free = INFINITY, .reserved = (double)ctx->bytes};
    const char *stated = getenv("SPARVOX_MEMORY_MB");
    if (stated && *stated) {
        char *end = NULL;
        long long megabytes = strtoll(stated, &end, 10);
        SVX_REQUIRE(ctx, !*end && megabytes > 0,
                    "SPARVOX_MEMORY_MB must be a whole number of megabytes for each rank, not '%s'",
                    stated);
        out->supplies[SVX_SUPPLIES - 1] =
            (svx_supply){(uint64_t)ctx->rank, 1e6 * (double)megabytes, 0};
    } else if (wanted * (neighbours + ctx->comm->unseen) >= TRIFLE) {
        SVX_TWIN(ctx, svx_find_supplies)(ctx, out->supplies);
        /* Linux would grant each lone rank all that is free, and then kill one. A GPU says no. */
        for (int k = 0; k < SVX_SUPPLIES - 1 && ctx->backend == SVX_BACKEND_CPU; k++)
            out->supplies[k].free /= 1 + ctx->comm->unseen;
    }
    return SVX_OK;
}

/* What is wanted of this rank's `k`-th supply, over what it has; and this rank's part in it. */
static double load_on(const claim *claims, int count, int own, int k, double *part)
{
    double wanted = 0, free = INFINITY, reserved = 0, sharers = 0;
    for (const claim *other = claims; other < claims + count; other++) {
        if (other->supplies[k].key != claims[own].supplies[k].key) continue;
        wanted += other->wanted;
        free = fmin(free, other->supplies[k].free);
        reserved += other->supplies[k].reserved;
        sharers++;
    }
    *part = 1 / sharers;
    return wanted / fmax(free + reserved, 1);
}

svx_status svx_room_find(svx_context *ctx, double wanted, svx_room *out)
{
    SVX_SCRATCH(scratch, ctx);
    int neighbours = 1, own = 0;
    MPI_Comm_size(ctx->comm->node, &neighbours);
    MPI_Comm_rank(ctx->comm->node, &own);
    claim mine, *claims = SVX_NEW_HOST(&scratch, claim, (size_t)neighbours);
    SVX_TRY(scratch.status);
    SVX_TRY(make_claim(ctx, wanted, neighbours, &mine));
    SVX_TRY(svx_agree(ctx, SVX_OK));
    MPI_Allgather(&mine, sizeof mine, MPI_BYTE, claims, sizeof mine, MPI_BYTE, ctx->comm->node);

    double loads[SVX_SUPPLIES], sums[SVX_SUPPLIES + 1] = {[SVX_SUPPLIES] = wanted};
    for (int k = 0; k < SVX_SUPPLIES; k++) loads[k] = load_on(claims, neighbours, own, k, &sums[k]);
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_F64, SVX_SUPPLIES, loads));
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_F64, SVX_SUPPLIES + 1, sums));
    int tightest = 0;
    for (int k = 1; k < SVX_SUPPLIES; k++)
        if (loads[k] > loads[tightest]) tightest = k;
    *out = (svx_room){loads[tightest] > 0 ? sums[SVX_SUPPLIES] / loads[tightest] : INFINITY,
                      (int)lround(sums[tightest]),
                      tightest == SVX_SUPPLIES - 1       ? "rank"
                      : ctx->backend == SVX_BACKEND_CUDA ? "GPU"
                                                         : "node"};
    return SVX_OK;
}

svx_status svx_room_refuse(svx_context *ctx, svx_room room, const char *how_much, double bytes)
{
    return svx_fail(
        ctx, SVX_ERR_MEMORY,
        "this job needs %s %.4g GB of memory, and there is room for %.3g GB on %d %s%s; "
        "%.0f such %ss would do, or else a smaller crop, or less mirroring and refining",
        how_much, 1e-9 * bytes, 1e-9 * room.bytes, room.holders, room.holder,
        room.holders == 1 ? "" : "s", ceil(MARGIN * bytes / room.bytes * room.holders),
        room.holder);
}
