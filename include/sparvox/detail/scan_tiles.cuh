/* The scan and compaction kernels, which users' operators and our own share. Not part of the API.
 *
 * A tile waits for its predecessors in shared memory. Tiles are large, because look-back passes
 * only some 32 of them per round trip to the L2 cache, whatever their size. */
#ifndef SVX_DETAIL_SCAN_TILES_CUH
#define SVX_DETAIL_SCAN_TILES_CUH

#include <cuda_pipeline_primitives.h>

#include <sparvox/tile_state.cuh>

namespace svx::detail
{

constexpr int tile_threads = 192, tile_warps = tile_threads / warp_lanes;
constexpr int tile_bytes_per_thread = 252;
constexpr int tiles_prefetched = 128; /* 6 MB */

/* Odd, so that threads which walk their own runs of items use different banks. */
constexpr int items_per_thread(size_t item_bytes)
{
    int most = static_cast<int>(tile_bytes_per_thread / item_bytes);
    return most > 63 ? 63 : (most - 1) | 1;
}

template <int Items>
struct tiling {
    static constexpr int per_thread = Items, per_tile = Items * tile_threads;

    /* At least one, since even an empty input has a total. */
    static constexpr size_t tiles(size_t n) { return n ? (n - 1) / per_tile + 1 : 1; }

    __device__ static int count(size_t n, size_t first)
    {
        return n - first < per_tile ? static_cast<int>(n - first) : per_tile;
    }
};

template <class T>
using tiling_of = tiling<items_per_thread(sizeof(T))>;

/* T, for a parameter that should be converted to it and not deduced. */
template <class T>
using same = std::enable_if_t<sizeof(T) <= 128, T>;

/* Starts to fill `tile` from the `left` items that remain, and then with `padding`; see
 * finish_staging. It also calls a later tile into the L2 cache, which keeps memory busy while tiles
 * wait, and lets no slow load hold up all the tiles behind it. */
template <class T, int Size, class In>
__device__ void stage(T (&tile)[Size], const In *in, size_t left, const T &padding)
{
    int count = left < Size ? static_cast<int>(left) : Size;
    if (std::is_same_v<T, In> && count == Size && reinterpret_cast<uintptr_t>(in) % 16 == 0) {
#pragma unroll
        for (unsigned start = 0; start < sizeof tile; start += 16 * tile_threads)
            if (unsigned at = start + 16 * threadIdx.x; at < sizeof tile)
                __pipeline_memcpy_async(reinterpret_cast<char *>(tile) + at,
                                        reinterpret_cast<const char *>(in) + at, 16);
    } else {
#pragma unroll 16
        for (int start = 0; start < Size; start += tile_threads) {
            int at = start + static_cast<int>(threadIdx.x);
            tile[at] = at < count ? static_cast<T>(in[at]) : padding;
        }
    }
    if (left < (tiles_prefetched + 1) * Size) return;
    auto *later = reinterpret_cast<const char *>(in + tiles_prefetched * Size);
    for (unsigned at = line_bytes * threadIdx.x; at < Size * sizeof(In);
         at += line_bytes * tile_threads)
        prefetch_line(later + at);
}

__device__ inline void finish_staging()
{
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
}

/* Given each warp's total in its last lane, returns what precedes the warp in the whole input. */
template <class T, bool Ordered, class Op>
__device__ T before_warp(const tile_state<T, Ordered> &state, unsigned tile, const T &warp_total,
                         const T &initial, Op op)
{
    __shared__ T of_warp[tile_warps];
    unsigned warp = threadIdx.x / warp_lanes;
    if (lane() == warp_lanes - 1) of_warp[warp] = warp_total;
    __syncthreads();
    if (warp == 0) {
        T through = warp_inclusive_scan(of_warp[lane() % tile_warps], op);
        T before = state.look_back(tile, shuffle(through, tile_warps - 1), initial, op);
        T earlier = shuffle(through, lane() - 1);
        __syncwarp();
        if (lane() < tile_warps) of_warp[lane()] = lane() ? op(before, earlier) : before;
    }
    __syncthreads();
    return of_warp[warp];
}

/* Items are read as In, combined as T and written as Out, which must hold any In. */
template <class In, class T, class Out>
struct scan_job : tiling_of<Out> {
    size_t n;
    const In *in;
    Out *out; /* null if only the total is wanted */
    T initial;
    bool exclusive;
    bool append_total; /* as out[n] */
    T *total;          /* may be null */
};

template <class T>
scan_job<T, T, T> plain_scan(size_t n, const T *in, T *out, T initial, bool exclusive)
{
    return {{}, n, in, out, initial, exclusive, false, nullptr};
}

template <class In, class T, class Out, class Op>
__global__ void __launch_bounds__(tile_threads)
    scan_tiles(scan_job<In, T, Out> job, tile_state<T> state, Op op)
{
    constexpr int run = job.per_thread;
    __shared__ alignas(16) Out items[job.per_tile];
    unsigned tile = state.take();
    size_t first = size_t{tile} * job.per_tile;
    int count = job.count(job.n, first), my_first = static_cast<int>(threadIdx.x) * run;
    stage(items, job.in + first, job.n - first, static_cast<Out>(job.initial));
    finish_staging();

    Out *mine = items + my_first;
    T sum = mine[0];
#pragma unroll 16
    for (int i = 1; i < run; i++) sum = op(sum, static_cast<T>(mine[i]));
    T through = warp_inclusive_scan(sum, op), earlier = shuffle(through, lane() - 1);
    sum = before_warp(state, tile, through, job.initial, op);
    if (lane() > 0) sum = op(sum, earlier);

    if (tile == gridDim.x - 1 && my_first == max(count - 1, 0) / run * run) {
        T total = sum;
#pragma unroll 1
        for (int i = my_first; i < count; i++) total = op(total, static_cast<T>(items[i]));
        if (job.total) *job.total = total;
        if (job.append_total) job.out[job.n] = static_cast<Out>(total);
    }
    if (!job.out) return;

#pragma unroll 16
    for (int i = 0; i < run; i++) {
        T next = op(sum, static_cast<T>(mine[i]));
        mine[i] = static_cast<Out>(job.exclusive ? sum : next);
        sum = next;
    }
    __syncwarp();
    int at = my_first - lane() * run + lane();
    Out *out = job.out + first + at;
#pragma unroll 16
    for (int i = 0; i < run * warp_lanes; i += warp_lanes)
        if (at + i < count) out[i] = items[at + i];
}

template <class Job, class T, class Op>
cudaError_t launch_scan(cudaStream_t stream, tile_state<T> state, Job job, Op op)
{
    if (Job::tiles(job.n) > state.capacity()) return cudaErrorInvalidValue;
    scan_tiles<<<Job::tiles(job.n), tile_threads, 0, stream>>>(job, state, op);
    return cudaPeekAtLastError();
}

struct plus {
    template <class T>
    __device__ T operator()(T a, T b) const
    {
        return a + b;
    }
};

/* A Source is a tiling with a type `staged` for shared memory, which has an array `items`; a call
 * `load` that starts to fill it; and calls `keeps` and `item` that read it. */
template <class T, class Predicate>
struct chosen_items : tiling_of<T> {
    const T *in;
    Predicate predicate;

    struct staged {
        alignas(16) T items[chosen_items::per_tile];
    };
    __device__ void load(staged &tile, size_t first, size_t left) const
    {
        stage(tile.items, in + first, left, T{});
    }
    __device__ bool keeps(const staged &tile, int i) const { return predicate(tile.items[i]); }
    __device__ T item(const staged &tile, size_t, int i) const { return tile.items[i]; }
};

/* Moves the kept items of a warp's part of the tile to that part's `start`, and counts them. */
template <class T, class Source>
__device__ int pack_warp(const Source &source, typename Source::staged &staged, size_t first,
                         int count, int start)
{
    constexpr int rows = Source::per_thread, batch = 8;
    int end = start;
#pragma unroll
    for (int row = 0; row < rows; row += batch) {
        T items[batch];
        bool keep[batch];
#pragma unroll
        for (int i = 0; i < batch && row + i < rows; i++) {
            int at = start + (row + i) * warp_lanes + lane();
            items[i] = source.item(staged, first, at);
            keep[i] = at < count && source.keeps(staged, at);
        }
        __syncwarp();
#pragma unroll
        for (int i = 0; i < batch && row + i < rows; i++) {
            unsigned votes = __ballot_sync(all_lanes, keep[i]);
            if (keep[i]) staged.items[end + count_below(votes)] = items[i];
            end += __popc(votes);
        }
    }
    return end - start;
}

template <class Source, class T, bool InPlace>
__global__ void __launch_bounds__(tile_threads)
    compact_tiles(size_t n, Source source, T *out, uint64_t *kept,
                  tile_state<uint64_t, InPlace> state)
{
    __shared__ typename Source::staged staged;
    unsigned tile = state.take();
    size_t first = size_t{tile} * Source::per_tile;
    source.load(staged, first, n - first);
    finish_staging();

    int start = (static_cast<int>(threadIdx.x) - lane()) * Source::per_thread;
    int packed = pack_warp<T>(source, staged, first, Source::count(n, first), start);
    uint64_t before = before_warp(state, tile, static_cast<uint64_t>(packed), uint64_t{0}, plus{});
    if (tile == gridDim.x - 1 && threadIdx.x == tile_threads - 1) *kept = before + packed;

    out += before;
#pragma unroll 8
    for (int i = lane() - static_cast<int>(before % warp_lanes); i < packed; i += warp_lanes)
        if (i >= 0) out[i] = staged.items[start + i]; /* each store fills aligned sectors */
}

template <class State, class Source, class T>
cudaError_t launch_compaction(cudaStream_t stream, State state, size_t n, Source source, T *out,
                              uint64_t *kept)
{
    if (Source::tiles(n) > state.capacity()) return cudaErrorInvalidValue;
    compact_tiles<<<Source::tiles(n), tile_threads, 0, stream>>>(n, source, out, kept, state);
    return cudaPeekAtLastError();
}

} // namespace svx::detail

#endif
