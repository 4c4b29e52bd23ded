#include "mpi/memory_budget.h"

#include <math.h>
#include <stdlib.h>

#include "core/timers.h"
#include "kernels/backend/device/memory_limit.h"
#include "mpi/comm.h"

/* The safety factor on an estimate, and the bytes for a node below which no limit is looked up. */
static const double MARGIN = 1.15, NEGLIGIBLE = 256e6;

typedef struct demand {
    double wanted;
    svx_memory_limit limits[SVX_MEMORY_LIMITS];
} demand;

/* SPARVOX_MEMORY_MB replaces all limits, and takes the place of the process's own. */
static svx_status describe_demand(svx_context *ctx, double wanted, int neighbours, demand *out)
{
    out->wanted = wanted;
    for (int k = 0; k < SVX_MEMORY_LIMITS; k++)
        out->limits[k] = (svx_memory_limit){.free = INFINITY, .reserved = (double)ctx->bytes};
    const char *stated = getenv("SPARVOX_MEMORY_MB");
    if (stated && *stated) {
        char *end = NULL;
        long long megabytes = strtoll(stated, &end, 10);
        SVX_REQUIRE(ctx, !*end && megabytes > 0,
                    "SPARVOX_MEMORY_MB must be a whole number of megabytes for each rank, not '%s'",
                    stated);
        out->limits[SVX_MEMORY_LIMITS - 1] =
            (svx_memory_limit){(uint64_t)ctx->rank, 1e6 * (double)megabytes, 0};
    } else if (wanted * (neighbours + ctx->comm->unseen) >= NEGLIGIBLE) {
        SVX_TWIN(ctx, svx_find_memory_limits)(ctx, out->limits);
        /* Ranks in contexts of their own divide the memory. Linux would promise each of them all of
         * it and then kill one, whereas an allocation on a GPU simply fails. */
        for (int k = 0; k < SVX_MEMORY_LIMITS - 1 && ctx->backend == SVX_BACKEND_CPU; k++)
            out->limits[k].free /= 1 + ctx->comm->unseen;
    }
    return SVX_OK;
}

/* Demand over capacity for this rank's `k`-th limit. `*part` is 1 over the ranks that share it. */
static double load_on(const demand *demands, int count, int own, int k, double *part)
{
    double wanted = 0, free = INFINITY, reserved = 0, sharers = 0;
    for (const demand *other = demands; other < demands + count; other++) {
        if (other->limits[k].key != demands[own].limits[k].key) continue;
        wanted += other->wanted;
        free = fmin(free, other->limits[k].free);
        reserved += other->limits[k].reserved;
        sharers++;
    }
    *part = 1 / sharers;
    return wanted / fmax(free + reserved, 1);
}

svx_status svx_budget_find(svx_context *ctx, double wanted, svx_memory_budget *out)
{
    SVX_SCRATCH(scratch, ctx);
    int neighbours = ctx->comm->ranks_on_node, own = 0;
    MPI_Comm_rank(ctx->comm->node, &own);
    demand mine, *demands = SVX_NEW_HOST(&scratch, demand, (size_t)neighbours);
    SVX_TRY(scratch.status);
    SVX_TRY(describe_demand(ctx, wanted, neighbours, &mine));
    SVX_TRY(svx_agree(ctx, SVX_OK));
    svx_count_collective(ctx, (size_t)neighbours * sizeof mine);
    SVX_IN_MPI(ctx, MPI_Allgather(&mine, sizeof mine, MPI_BYTE, demands, sizeof mine, MPI_BYTE,
                                  ctx->comm->node));

    double loads[SVX_MEMORY_LIMITS], sums[SVX_MEMORY_LIMITS + 1] = {[SVX_MEMORY_LIMITS] = wanted};
    for (int k = 0; k < SVX_MEMORY_LIMITS; k++)
        loads[k] = load_on(demands, neighbours, own, k, &sums[k]);
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_F64, SVX_MEMORY_LIMITS, loads));
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_F64, SVX_MEMORY_LIMITS + 1, sums));
    int tightest = 0;
    for (int k = 1; k < SVX_MEMORY_LIMITS; k++)
        if (loads[k] > loads[tightest]) tightest = k;
    *out = (svx_memory_budget){loads[tightest] > 0 ? sums[SVX_MEMORY_LIMITS] / loads[tightest]
                                                   : INFINITY,
                               (int)lround(sums[tightest]),
                               tightest == SVX_MEMORY_LIMITS - 1  ? "rank"
                               : ctx->backend == SVX_BACKEND_CUDA ? "GPU"
                                                                  : "node",
                               sums[SVX_MEMORY_LIMITS]};
    return SVX_OK;
}

svx_status svx_budget_refuse(svx_context *ctx, svx_memory_budget budget, const char *how_much,
                             double bytes)
{
    return svx_fail(
        ctx, SVX_ERR_MEMORY,
        "this job needs %s %.4g GB of memory, and there is room for %.3g GB on %d %s%s; "
        "%.0f such %ss would do, or else a smaller crop, or less mirroring and refining",
        how_much, 1e-9 * bytes, 1e-9 * budget.bytes, budget.holders, budget.holder,
        budget.holders == 1 ? "" : "s", ceil(MARGIN * bytes / budget.bytes * budget.holders),
        budget.holder);
}
