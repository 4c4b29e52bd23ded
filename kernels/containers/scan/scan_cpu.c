/* One pass over memory, as on the GPU: a thread totals a tile, takes the running total from the
 * tile before and hands it on, then scans the tile while it is still in the cache. Tiles have a
 * fixed size, so rounding does not depend on the thread count. */
#include "kernels/containers/scan/scan.h"

#include <sched.h>
#include <string.h>

#include <sparvox/detail/portable.h>

#include "kernels/backend/device/extremes_cpu.h"

enum { TILE = 8192, LANES = 16 };

/* Precedes a loop over `tiles` tiles. They start in order, so none waits for one that has not. */
#define IN_ORDER(ctx, tiles)                                                                       \
    SVX_PRAGMA(omp parallel for schedule(monotonic : dynamic) num_threads((ctx)->threads)          \
                   if ((tiles) > 4))

static void await_turn(const _Atomic size_t *turn, size_t tile)
{
    while (*turn != tile) sched_yield();
}

#define SUM(a, b) ((a) + (b))

/* Items are read as In, combined as T and written as Out. `none` changes nothing under OP. */
#define DEFINE_SCAN(name, In, T, Out, OP, none)                                                    \
    static T name##_total(size_t n, const In *in)                                                  \
    {                                                                                              \
        T lanes[LANES], total = none;                                                              \
        size_t i = 0;                                                                              \
        for (size_t lane = 0; lane < LANES; lane++) lanes[lane] = none;                            \
        for (; i + LANES <= n; i += LANES) {                                                       \
            SVX_PRAGMA(omp simd)                                                                   \
            for (size_t lane = 0; lane < LANES; lane++)                                            \
                lanes[lane] = OP(lanes[lane], in[i + lane]);                                       \
        }                                                                                          \
        for (size_t lane = 0; lane < LANES; lane++) total = OP(total, lanes[lane]);                \
        for (; i < n; i++) total = OP(total, in[i]);                                               \
        return total;                                                                              \
    }                                                                                              \
    static void name##_tile(size_t n, const In *in, Out *out, T before, bool exclusive)            \
    {                                                                                              \
        T sum = none; /* apart from `before`, which could swallow small floats one by one */       \
        SVX_PRAGMA(GCC unroll 4)                                                                   \
        for (size_t i = 0; i < n; i++) {                                                           \
            T next = OP(sum, in[i]);                                                               \
            out[i] = (Out)OP(before, exclusive ? sum : next);                                      \
            sum = next;                                                                            \
        }                                                                                          \
    }                                                                                              \
    static svx_scalar name(const svx_context *ctx, svx_scan_job job)                               \
    {                                                                                              \
        T running;                                                                                 \
        memcpy(&running, &job.initial, sizeof running);                                            \
        _Atomic size_t turn = 0;                                                                   \
        size_t tiles = svx_divide_up(job.n, TILE);                                                 \
        IN_ORDER(ctx, tiles)                                                                       \
        for (size_t tile = 0; tile < tiles; tile++) {                                              \
            size_t first = tile * TILE, n = svx_min_size(TILE, job.n - first);                     \
            const In *in = (const In *)job.in + first;                                             \
            T total = name##_total(n, in);                                                         \
            await_turn(&turn, tile);                                                               \
            T before = running;                                                                    \
            running = OP(before, total);                                                           \
            turn = tile + 1;                                                                       \
            if (job.out) name##_tile(n, in, (Out *)job.out + first, before, job.exclusive);        \
        }                                                                                          \
        memcpy(&job.initial, &running, sizeof running);                                            \
        return job.initial;                                                                        \
    }

#define DEFINE_EXTREMES(suffix, T, lowest, highest)                                                \
    DEFINE_SCAN(min_##suffix, T, T, T, SVX_LESSER, highest)                                        \
    DEFINE_SCAN(max_##suffix, T, T, T, SVX_GREATER, lowest)

DEFINE_SCAN(sum_32, uint32_t, uint32_t, uint32_t, SUM, 0)
DEFINE_SCAN(sum_64, uint64_t, uint64_t, uint64_t, SUM, 0)
DEFINE_SCAN(sum_f32, float, float, float, SUM, 0)
DEFINE_SCAN(sum_f64, double, double, double, SUM, 0)
DEFINE_SCAN(sum_counts_32, uint32_t, uint64_t, uint32_t, SUM, 0)
DEFINE_SCAN(sum_counts_64, uint32_t, uint64_t, uint64_t, SUM, 0)
SVX_FOR_ORDERED_TYPES(DEFINE_EXTREMES)

static svx_status scan(svx_context *ctx, svx_scan_job job, svx_scalar *total)
{
    static svx_scalar (*const scans[][3])(const svx_context *, svx_scan_job) = {
        [SVX_I32] = {sum_32, min_i32, max_i32},  [SVX_U32] = {sum_32, min_u32, max_u32},
        [SVX_I64] = {sum_64, min_i64, max_i64},  [SVX_U64] = {sum_64, min_u64, max_u64},
        [SVX_F32] = {sum_f32, min_f32, max_f32}, [SVX_F64] = {sum_f64, min_f64, max_f64}};
    svx_scalar result = scans[job.type][job.op](ctx, job);
    if (total) *total = result;
    return SVX_OK;
}

static svx_scan_job offsets_job(size_t n, const uint32_t *counts, void *offsets)
{
    return (svx_scan_job){
        .exclusive = true, .n = n, .in = counts, .out = offsets, .initial.u64 = 0};
}

static svx_status offsets_32(svx_context *ctx, size_t n, const uint32_t *counts, uint32_t *offsets,
                             uint64_t *total)
{
    uint64_t sum = sum_counts_32(ctx, offsets_job(n, counts, offsets)).u64;
    offsets[n] = (uint32_t)sum;
    if (total) *total = sum;
    return SVX_OK;
}

static svx_status offsets_64(svx_context *ctx, size_t n, const uint32_t *counts, uint64_t *offsets,
                             uint64_t *total)
{
    offsets[n] = sum_counts_64(ctx, offsets_job(n, counts, offsets)).u64;
    if (total) *total = offsets[n];
    return SVX_OK;
}

/* Copies every item, and moves on only past a kept one: there is no branch to mispredict. */
SVX_FN size_t pack(size_t item_bytes, size_t first, size_t end, const char *in, const uint8_t *keep,
                   char *packed)
{
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        uint32_t index = (uint32_t)i;
        memcpy(packed + count * item_bytes, in ? in + i * item_bytes : (char *)&index,
               in ? item_bytes : sizeof index);
        count += keep[i] != 0;
    }
    return count;
}

/* A tile is packed aside before it takes its turn, so later tiles may overwrite its input. */
static svx_status compact(svx_context *ctx, size_t item_bytes, size_t n, const void *in,
                          const uint8_t *keep, void *out, uint64_t *kept)
{
    _Atomic size_t turn = 0;
    size_t tiles = svx_divide_up(n, TILE), running = 0;
    IN_ORDER(ctx, tiles)
    for (size_t tile = 0; tile < tiles; tile++) {
        char packed[TILE * sizeof(uint64_t)];
        size_t first = tile * TILE, end = svx_min_size(n, first + TILE);
        size_t count = !in               ? pack(4, first, end, NULL, keep, packed)
                       : item_bytes == 1 ? pack(1, first, end, in, keep, packed)
                       : item_bytes == 4 ? pack(4, first, end, in, keep, packed)
                                         : pack(8, first, end, in, keep, packed);
        await_turn(&turn, tile);
        size_t before = running;
        running += count;
        turn = tile + 1;
        memcpy((char *)out + before * item_bytes, packed, count * item_bytes);
    }
    *kept = running;
    return SVX_OK;
}

const svx_scan_ops svx_scan_cpu = {scan, offsets_32, offsets_64, compact};
