#include <sparvox/scan.h>

#include <inttypes.h>
#include <math.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/containers/scan/scan.h"
#include "mpi/collective.h"
#include "src/containers/offsets.h"

static svx_scalar identity(svx_operator op, svx_type type)
{
    static const svx_scalar of[][3] = {[SVX_I32] = {{0}, {.i32 = INT32_MAX}, {.i32 = INT32_MIN}},
                                       [SVX_U32] = {{0}, {.u32 = UINT32_MAX}, {0}},
                                       [SVX_I64] = {{0}, {.i64 = INT64_MAX}, {.i64 = INT64_MIN}},
                                       [SVX_U64] = {{0}, {.u64 = UINT64_MAX}, {0}},
                                       [SVX_F32] = {{0}, {.f32 = INFINITY}, {.f32 = -INFINITY}},
                                       [SVX_F64] = {{0}, {.f64 = INFINITY}, {.f64 = -INFINITY}}};
    return of[type][op];
}

static svx_status plan_scan(svx_context *ctx, svx_scan_kind kind, svx_operator op, svx_type type,
                            size_t n, const void *in, void *out, svx_scan_job *job)
{
    SVX_REQUIRE(ctx, kind == SVX_INCLUSIVE || kind == SVX_EXCLUSIVE,
                "a scan is SVX_INCLUSIVE or SVX_EXCLUSIVE");
    SVX_REQUIRE(ctx, op == SVX_SUM || op == SVX_MIN || op == SVX_MAX,
                "a scan takes SVX_SUM, SVX_MIN or SVX_MAX; sparvox/scan.cuh takes any operator");
    SVX_REQUIRE(ctx, svx_type_bytes(type) >= 4, "a scan takes 32- and 64-bit integers and floats");
    SVX_REQUIRE(ctx, n == 0 || (in && out), "an array of %zu items to scan is NULL", n);
    *job = (svx_scan_job){op, type, kind == SVX_EXCLUSIVE, n, in, out, identity(op, type)};
    return SVX_OK;
}

svx_status svx_scan(svx_context *ctx, svx_scan_kind kind, svx_operator op, svx_type type, size_t n,
                    const void *in, void *out)
{
    svx_scan_job job;
    SVX_TRY(plan_scan(ctx, kind, op, type, n, in, out, &job));
    return SVX_TWIN(ctx, svx_scan)->scan(ctx, job, NULL);
}

/* Totalling first reads the items twice; adding an offset afterwards would write them twice too. */
static svx_status total_of_lower_ranks(svx_context *ctx, svx_scan_job job, svx_scalar *total)
{
    SVX_SCRATCH(scratch, ctx);
    size_t bytes = svx_type_bytes(job.type);
    void *totals = svx_arena_take(&scratch, SVX_MEMORY_HOST, (size_t)ctx->ranks, bytes);
    SVX_TRY(scratch.status);
    svx_scalar mine = job.initial;
    job.out = NULL;
    if (ctx->rank < ctx->ranks - 1) SVX_TRY(SVX_TWIN(ctx, svx_scan)->scan(ctx, job, &mine));
    SVX_TRY(svx_all_gather(ctx, bytes, &mine, totals));
    job.n = (size_t)ctx->rank;
    job.in = totals;
    return svx_scan_cpu.scan(ctx, job, total);
}

svx_status svx_scan_global(svx_context *ctx, svx_scan_kind kind, svx_operator op, svx_type type,
                           size_t n, const void *in, void *out)
{
    svx_scan_job job;
    svx_status status = plan_scan(ctx, kind, op, type, n, in, out, &job);
    if (status == SVX_OK)
        status = svx_require_same(ctx, kind << 16 | op << 8 | type,
                                  "the ranks differ in a scan's kind, operator or type");
    if (status == SVX_OK) status = total_of_lower_ranks(ctx, job, &job.initial);
    if (status == SVX_OK) status = SVX_TWIN(ctx, svx_scan)->scan(ctx, job, NULL);
    if (status == SVX_OK) status = svx_synchronize(ctx);
    return svx_agree(ctx, status);
}

svx_status svx_scan_offsets(svx_context *ctx, size_t n, const uint32_t *counts, uint64_t *offsets)
{
    SVX_REQUIRE(ctx, offsets && (n == 0 || counts), "the counts or their offsets are NULL");
    SVX_REQUIRE(ctx, (const void *)counts != offsets, "64-bit offsets cannot replace the counts");
    return SVX_TWIN(ctx, svx_scan)->offsets_64(ctx, n, counts, offsets, NULL);
}

svx_status svx_counts_to_offsets(svx_context *ctx, size_t n, uint32_t *counts, size_t *total)
{
    uint64_t sum = 0;
    SVX_TRY(SVX_TWIN(ctx, svx_scan)->offsets_32(ctx, n, counts, counts, &sum));
    *total = sum;
    if (sum <= UINT32_MAX) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_LIMIT,
                    "rank %d would hold %" PRIu64 " items, more than 32-bit indices can number; "
                    "use at least %zu times as many ranks",
                    ctx->rank, sum, svx_divide_up(sum, UINT32_MAX));
}

svx_status svx_reduce_words(svx_context *ctx, svx_operator op, size_t n, const void *items,
                            uint64_t *result)
{
    svx_scalar total = {.u64 = 0};
    svx_scan_job job = {.op = op, .type = SVX_U64, .n = n, .in = items, .initial = total};
    SVX_TRY(SVX_TWIN(ctx, svx_scan)->scan(ctx, job, &total));
    *result = total.u64;
    return SVX_OK;
}

svx_status svx_compact(svx_context *ctx, svx_type type, size_t n, const void *in,
                       const uint8_t *keep, void *out, size_t *kept)
{
    *kept = 0;
    SVX_REQUIRE(ctx, svx_type_bytes(type) > 0, "%d is not an svx_type", (int)type);
    SVX_REQUIRE(ctx, n == 0 || (in && keep && out), "an array of %zu items to compact is NULL", n);
    return SVX_TWIN(ctx, svx_scan)->compact(ctx, svx_type_bytes(type), n, in, keep, out, kept);
}

svx_status svx_compact_indices(svx_context *ctx, size_t n, const uint8_t *keep, uint32_t *indices,
                               size_t *kept)
{
    *kept = 0;
    SVX_REQUIRE(ctx, n == 0 || (keep && indices), "an array of %zu items to compact is NULL", n);
    if (n > (size_t)UINT32_MAX + 1)
        return svx_fail(ctx, SVX_ERR_LIMIT, "32-bit indices cannot number %zu items", n);
    return SVX_TWIN(ctx, svx_scan)->compact(ctx, sizeof *indices, n, NULL, keep, indices, kept);
}

svx_status svx_compact_global(svx_context *ctx, svx_type type, size_t n, const void *in,
                              const uint8_t *keep, void *out, svx_range *kept)
{
    SVX_SCRATCH(scratch, ctx);
    size_t count = 0;
    int64_t *firsts = NULL;
    svx_status status = svx_require_same(ctx, type, "the ranks differ in the type to compact");
    if (status == SVX_OK) status = svx_compact(ctx, type, n, in, keep, out, &count);
    if (status == SVX_OK) status = svx_number_globally(&scratch, count, &firsts);
    *kept = status == SVX_OK ? (svx_range){firsts[ctx->rank], count, firsts[ctx->ranks]}
                             : (svx_range){0};
    return svx_agree(ctx, status);
}
