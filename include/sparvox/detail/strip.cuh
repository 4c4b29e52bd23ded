/* A warp's walk over one strip of segments. Not part of the API.
 *
 * A group begins at a multiple of its height, which divides 32. So if lane l takes every 32nd slot
 * of a column-major group, loads are coalesced and the lane meets only the rank l % height.
 *
 * `bind(rank)` gives the term for that rank's row. All lanes call it and the term together: a
 * branch would keep loads apart, so a lane with no slot of its own reads another and drops the
 * result. */
#ifndef SVX_DETAIL_STRIP_CUH
#define SVX_DETAIL_STRIP_CUH

#include <sparvox/detail/warp.cuh>
#include <sparvox/segments.h>

namespace svx::detail
{

class warp_strip
{
  public:
    __device__ __forceinline__ warp_strip(const svx_segments_view &view, size_t number)
        : strip(view.strips[number]), order(view.order)
    {
        size_t first = number << view.strip_shift;
        rows = static_cast<uint32_t>(svx_min_size(view.rows - first, 1U << view.strip_shift));
        my_rank = me() < rows ? view.ranks[first + me()] : me();
    }

    __device__ __forceinline__ uint32_t size() const { return begin(groups); }

    /* The lane whose row has this lane's number as its rank. */
    __device__ __forceinline__ int lane_ranked_here() const
    {
        unsigned matches = all_lanes;
#pragma unroll
        for (uint32_t bit = 1; bit < warp_lanes; bit *= 2) {
            unsigned set = __ballot_sync(all_lanes, my_rank & bit);
            matches &= me() & bit ? set : ~set;
        }
        return __ffs(static_cast<int>(matches)) - 1;
    }

    /* Most strips are a few full columns and a ragged end of under 32 slots. Those are loaded in
     * one burst, and only what lies between them takes a loop. */
    template <int InFlight, class T, class Combine, class Bind>
    __device__ __forceinline__ T reduce(T identity, Combine combine, Bind bind) const
    {
        T front = identity, ragged = identity;
        uint32_t from = 0, to = size(), ragged_at = size();
        if (order == SVX_COLUMN_MAJOR && size() > 0) {
            from = min(strip.end[0], InFlight * height(0));
            to = max(strip.end[0] + height(0), size()) - height(0);
            ragged_at = to + (me() - to) % height(0);
            burst<InFlight>(from, ragged_at, front, ragged, combine, bind);
        }
        return fold<T>(combine, [&](int g) {
            T result = g == 0                                              ? front
                       : ragged_at >= begin(g) && ragged_at < strip.end[g] ? ragged
                                                                           : identity;
            return from < to ? walk<4>(g, from, to, 0, 1, result, combine, bind) : result;
        });
    }

    /* This warp's share of a strip that `warps` warps take together. */
    template <int InFlight, class T, class Combine, class Bind>
    __device__ __forceinline__ T reduce_share(uint32_t warp, uint32_t warps, T identity,
                                              Combine combine, Bind bind) const
    {
        return fold<T>(combine, [&](int g) {
            return walk<InFlight>(g, 0, size(), warp, warps, identity, combine, bind);
        });
    }

  private:
    static constexpr int groups = SVX_STRIP_GROUPS;
    svx_strip strip;
    svx_order order;
    uint32_t rows, my_rank;

    static __device__ __forceinline__ uint32_t me()
    {
        return threadIdx.x % warp_lanes;
    }
    static constexpr __device__ uint32_t height(int g)
    {
        return warp_lanes >> g;
    }
    __device__ __forceinline__ uint32_t begin(int g) const
    {
        return g > 0 ? strip.end[g - 1] : 0;
    }

    /* Each number of columns has its own straight-line code, so no load is wasted or waits. */
    template <int Columns, class T, class Combine, class Bind>
    __device__ __forceinline__ void burst(uint32_t slots, uint32_t ragged_at, T &front, T &ragged,
                                          Combine combine, Bind bind) const
    {
        if constexpr (Columns > 0)
            if (slots < Columns * height(0))
                return burst<Columns - 1>(slots, ragged_at, front, ragged, combine, bind);

        uint32_t mask = height(1) - 1;
#pragma unroll
        for (int g = 2; g < groups; g++)
            if (ragged_at >= begin(g)) mask = height(g) - 1;
        bool real = ragged_at < size() && (me() & mask) < rows;
        uint32_t rank = me() < rows ? me() : 0;
        auto term = bind(rank);
        ragged = bind(real ? me() & mask : 0)(strip.start + (real ? ragged_at : 0));
#pragma unroll
        for (int j = 0; j < Columns; j++)
            front = combine(front, term(strip.start + rank + j * height(0)));
    }

    /* Adds what lies in group g and between `from` and `to`, counted in column-major order. */
    template <int InFlight, class T, class Combine, class Bind>
    __device__ __forceinline__ T walk(int g, uint32_t from, uint32_t to, uint32_t warp,
                                      uint32_t warps, T result, Combine combine, Bind bind) const
    {
        from = max(from, begin(g)) + warp * warp_lanes;
        to = min(to, strip.end[g]);
        if (from >= to) return result;
        uint32_t rank = me() % height(g) < rows ? me() % height(g) : 0, stride = warps * warp_lanes;
        svx_slot_run run = svx_segment_run({strip, rank, order}, g);
        uint32_t next = (from + me() - begin(g)) / height(g) * run.step;
        uint32_t step = stride / height(g) * run.step;
        auto term = bind(rank);
#pragma unroll 1
        for (; from < to; from += InFlight * stride, next += InFlight * step) {
            T terms[InFlight];
            uint32_t left = to - from;
#pragma unroll
            for (int k = 0; k < InFlight; k++)
                terms[k] = term(run.first + (k * stride + me() < left ? next + k * step : 0));
#pragma unroll
            for (int k = 0; k < InFlight; k++)
                result = k * stride + me() < left ? combine(result, terms[k]) : result;
        }
        return result;
    }

    /* Each step halves the lanes that share a rank, which lines them up with the next group. */
    template <class T, class Combine, class Group>
    __device__ __forceinline__ T fold(Combine combine, Group of_group) const
    {
        T result = of_group(groups - 1);
#pragma unroll
        for (int g = groups - 2; g >= 0; g--) {
            T mine = of_group(g);
            result = combine(result, shuffle(result, me() ^ height(g + 1)));
            result = me() & height(g + 1) ? mine : combine(mine, result);
        }
        return shuffle(result, my_rank);
    }
};

} // namespace svx::detail

#endif
