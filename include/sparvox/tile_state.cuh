/* sparvox/tile_state.cuh: how the thread blocks of a single-pass kernel hand on a running total
 * (decoupled look-back; Merrill and Garland, 2016). */
#ifndef SVX_TILE_STATE_CUH
#define SVX_TILE_STATE_CUH

#include <sparvox/detail/warp.cuh>

namespace svx
{

enum class tile_status : unsigned {
    invalid,  /**< The tile has published nothing in this launch. */
    partial,  /**< Its value covers its own items. */
    inclusive /**< Its value covers everything up to its last item. */
};

/** A view, passed to kernels by value. Initialize its memory once; it then serves any number of
 * launches, one at a time, in a graph or not. Each thread block of a launch handles one tile.
 *
 * A value of up to 8 bytes travels in one word with its status. A larger one lies in arrays of its
 * own, and its status is released and acquired. Set `Ordered` to have that ordering for small
 * values too: a tile may then overwrite what its predecessors read before they published. */
template <class T, bool Ordered = (sizeof(T) > 8)>
class tile_state
{
    static constexpr bool packed = sizeof(T) <= 8;
    static_assert(std::is_trivial_v<T> && alignof(T) <= 16, "values are copied as plain words");
    static_assert(packed || Ordered, "a value that lies apart from its status needs ordering");

  public:
    /** The device memory, aligned to 16 bytes, that launches of up to `tiles` tiles need: 1 to
     * 2^28. */
    static constexpr size_t bytes(size_t tiles)
    {
        return values_offset(tiles) + (packed ? 0 : 2 * tiles * sizeof(T));
    }

    tile_state(void *memory, size_t tiles) : memory(static_cast<char *>(memory)), tiles(tiles) {}

    size_t capacity() const { return tiles; }

    cudaError_t initialize(cudaStream_t stream) const
    {
        return cudaMemsetAsync(memory, 0, values_offset(tiles), stream);
    }

    /** The block's tile. Every thread of a one-dimensional launch calls this once, before the calls
     * below. Tiles are dealt in the order in which blocks start, so none waits for a block that is
     * not running. */
    __device__ unsigned take()
    {
        __shared__ unsigned long long ticket;
        if (threadIdx.x == 0) ticket = draw_ticket();
        __syncthreads();
        epoch = static_cast<unsigned>(ticket >> 32) << status_bits;
        return static_cast<unsigned>(ticket);
    }

    __device__ void set_partial(unsigned tile, const T &value) const
    {
        publish(tile, tile_status::partial, value);
    }

    __device__ void set_inclusive(unsigned tile, const T &value) const
    {
        publish(tile, tile_status::inclusive, value);
    }

    /** What `tile` has published so far. `value` means nothing if that is `invalid`. */
    __device__ tile_status load(unsigned tile, T &value) const
    {
        slot seen = detail::load_whole<Ordered>(slots() + tile);
        unsigned tag = tag_of(seen) ^ epoch;
        auto status = tag >> status_bits ? tile_status::invalid : static_cast<tile_status>(tag);
        if constexpr (packed)
            memcpy(&value, &seen.value, sizeof value);
        else if (status != tile_status::invalid)
            value = *values(tile, status);
        return status;
    }

    /** Like load, once there is something to load. `tile` must not come after the caller's. */
    __device__ tile_status wait(unsigned tile, T &value) const
    {
        tile_status status;
        while ((status = load(tile, value)) == tile_status::invalid) __nanosleep(poll_pause_ns);
        return status;
    }

    /** The whole protocol: publishes the tile's `total`, and returns `initial` combined with the
     * totals of all earlier tiles. One full warp calls this, with the same arguments in all lanes.
     * Totals are combined strictly from left to right, so rounding does not depend on timing. */
    template <class Op>
    __device__ T look_back(unsigned tile, const T &total, const T &initial, Op op) const
    {
        T before = initial;
        if (tile > 0) {
            if (detail::lane() == 0) set_partial(tile, total);
            before = fold_before<max_windows>(static_cast<int>(tile), op);
        }
        if constexpr (Ordered) __syncwarp(); /* lane 0 passes on what the others acquired */
        if (detail::lane() == 0) set_inclusive(tile, op(before, total));
        return before;
    }

  private:
    using slot = std::conditional_t<packed, detail::tagged_word, unsigned>;
    static constexpr size_t header_bytes = 128; /* the ticket counter, on a line of its own */
    static constexpr unsigned status_bits = 2, poll_pause_ns = 100;
    static constexpr int max_windows = 4;

    char *memory;
    size_t tiles;
    unsigned epoch = 0; /* the launch's number, above the status bits of a tag */

    __host__ __device__ static constexpr size_t values_offset(size_t tiles)
    {
        return header_bytes + (tiles * sizeof(slot) + 15) / 16 * 16;
    }

    __device__ slot *slots() const { return reinterpret_cast<slot *>(memory + header_bytes); }

    __device__ static unsigned tag_of(detail::tagged_word word) { return word.tag; }
    __device__ static unsigned tag_of(unsigned tag) { return tag; }

    __device__ T *values(unsigned tile, tile_status status) const
    {
        T *partial = reinterpret_cast<T *>(memory + values_offset(tiles));
        return partial + (status == tile_status::partial ? 0 : tiles) + tile;
    }

    /* The counter holds the epoch above the next tile. A new epoch makes every slot invalid without
     * a reset. Each launch also wipes one idle slot, so none lives to see its epoch come again. */
    __device__ unsigned long long draw_ticket() const
    {
        auto *counter = reinterpret_cast<unsigned long long *>(memory);
        unsigned long long ticket = atomicAdd(counter, 1);
        if (static_cast<unsigned>(ticket) == gridDim.x - 1) {
            atomicAdd(counter, (1ull << 32) - gridDim.x);
            unsigned idle = static_cast<unsigned>(ticket >> 32) % static_cast<unsigned>(tiles);
            if (idle >= gridDim.x) slots()[idle] = slot{};
        }
        return ticket;
    }

    __device__ void publish(unsigned tile, tile_status status, const T &value) const
    {
        unsigned tag = epoch | static_cast<unsigned>(status);
        if constexpr (packed) {
            slot word = {0, tag};
            memcpy(&word.value, &value, sizeof value);
            detail::store_whole<Ordered>(slots() + tile, word);
        } else {
            *values(tile, status) = value;
            detail::store_whole<Ordered>(slots() + tile, tag);
        }
    }

    /* The inclusive value of tile `end` - 1. Each lane watches one of the 32 tiles before `end`,
     * and keeps its value while the warp looks further back. The last window has to wait. */
    template <int Windows, class Op>
    __device__ T fold_before(int end, Op op) const
    {
        int tile = end - detail::warp_lanes + detail::lane();
        T value = {};
        auto status = tile < 0 ? tile_status::partial : tile_status::invalid;
        int start; /* the last lane with an inclusive value, or -1 */
        for (;; __nanosleep(poll_pause_ns)) {
            if (tile >= 0) status = load(tile, value);
            start = detail::last_lane_with(status == tile_status::inclusive);
            int gap = detail::last_lane_with(status == tile_status::invalid);
            if (start > gap || (gap < 0 && Windows > 1)) break;
        }
        T sum = detail::shuffle(value, start);
        if constexpr (Windows > 1)
            if (start < 0) sum = fold_before<Windows - 1>(end - detail::warp_lanes, op);
#pragma unroll(packed ? detail::warp_lanes : 1)
        for (int lane = 0; lane < detail::warp_lanes; lane++) {
            T next = detail::shuffle(value, lane);
            if (lane > start) sum = op(sum, next);
        }
        return sum;
    }
};

} // namespace svx

#endif
