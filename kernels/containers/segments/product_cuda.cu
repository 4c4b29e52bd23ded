/* The product is bound by the bytes of the matrix. The rows of a strip are usually neighbours, and
 * their columns then lie in a few pages, so it reads 16-bit codes in place of the columns: three
 * bits choose one of the strip's bases, and the column is that base plus the code. */
#include <utility>

#include "kernels/containers/segments/strips_cuda.cuh"

using namespace svx::detail;

namespace
{

constexpr uint32_t full_shift = 5; /* of strips with 32 rows */
constexpr uint32_t page_bits = 13, page_size = 1 << page_bits;
constexpr uint32_t record_words = 8;              /* a strip's bases fill one 32-byte sector */
constexpr uint32_t most_pages = record_words - 1; /* the last page's codes are for padding */
constexpr uint32_t no_code = UINT16_MAX;
constexpr uint32_t no_base = UINT32_MAX; /* fills the record of a strip that has no codes */

/* Gives lane p the strip's p-th base. False if the strip touches too many pages. */
__device__ bool encode_strip(size_t size, const uint32_t *columns, uint16_t *codes, uint32_t &base)
{
    uint32_t pages = 0;
    for (size_t first = 0; first < size; first += warp_lanes) {
        size_t at = first + lane();
        uint32_t column = at < size ? columns[at] : SVX_NO_COLUMN, code = no_code;
        for (uint32_t p = 0;; p++) {
            int waiting = last_lane_with(column != SVX_NO_COLUMN && code == no_code);
            if (waiting < 0) break;
            if (p == most_pages) return false;
            if (p == pages) {
                uint32_t page = shuffle(column, waiting) >> page_bits;
                if (lane() == pages++) base = (page - p) * page_size;
            }
            uint32_t offset = column - shuffle(base, p);
            if (column != SVX_NO_COLUMN && offset >> page_bits == p) code = offset;
        }
        if (at < size) codes[at] = static_cast<uint16_t>(code);
    }
    return true;
}

__global__ void encode_strips(svx_segments_view view, const uint32_t *columns, uint16_t *codes,
                              uint32_t *bases, unsigned long long *plain_slots)
{
    size_t number = size_t{blockIdx.x} * short_warps + warp_in_block();
    if (number >= svx_segments_strips(view)) return;
    const svx_strip strip = view.strips[number];
    uint32_t size = strip.end[SVX_STRIP_GROUPS - 1], base = 0;
    bool coded = size <= SVX_SHORT_STRIP &&
                 encode_strip(size, columns + strip.start, codes + strip.start, base);
    if (lane() < record_words) bases[number * record_words + lane()] = coded ? base : no_base;
    if (lane() == 0 && !coded) atomicAdd(plain_slots, size);
}

/* Only the fastest layout gets codes, and keeps them if they serve at least half of the slots. */
svx_status prepare(svx_local_matrix *matrix)
{
    svx_context *ctx = matrix->memory.ctx;
    svx_arena_drop(&matrix->memory, std::exchange(matrix->codes, nullptr));
    svx_arena_drop(&matrix->memory, std::exchange(matrix->bases, nullptr));
    const svx_segments_view view = matrix->segments->view;
    size_t slots = matrix->segments->slots, strips = svx_segments_strips(view);
    if (slots == 0 || view.order != SVX_COLUMN_MAJOR || view.strip_shift != full_shift)
        return SVX_OK;

    SVX_SCRATCH(scratch, ctx);
    uint16_t *codes = SVX_NEW(&scratch, uint16_t, slots);
    uint32_t *bases = SVX_NEW(&scratch, uint32_t, strips * record_words);
    unsigned long long *counter = SVX_NEW_ZEROS(&scratch, unsigned long long, 1), plain_slots = 0;
    SVX_TRY(scratch.status);
    encode_strips<<<svx_divide_up(strips, short_warps), short_warps * warp_lanes, 0,
                    svx_stream(ctx)>>>(view, matrix->columns, codes, bases, counter);
    SVX_TRY(svx_copy(ctx, &plain_slots, counter, sizeof plain_slots));
    if (2 * plain_slots > slots) return SVX_OK;
    svx_arena_move(&scratch, &matrix->memory, matrix->codes = codes);
    svx_arena_move(&scratch, &matrix->memory, matrix->bases = bases);
    return SVX_OK;
}

/* Scattered columns need all of L2 for x, so the matrix streams past it. */
template <class T>
struct plain_term {
    const uint32_t *columns;
    const T *values, *x;

    __device__ T operator()(size_t slot) const
    {
        uint32_t column = __ldcs(columns + slot);
        return __ldcs(values + slot) * (column == SVX_NO_COLUMN ? 0 : __ldg(x + column));
    }
};

template <class T>
using plain_product = plain_job<T, svx_strip_sum, plain_term<T>>;

template <class T>
struct coded_product : plain_product<T> {
    static constexpr unsigned resident_warps =
        sizeof(T) == 4 ? 64 : 48; /* the most without spills */
    const uint32_t *bases;
    const uint16_t *codes;

    /* Nothing can be loaded before a strip's records, so they are brought into L2 well ahead. Those
     * of a block's strips are one cache line of each array. */
    __device__ __forceinline__ void prefetch(svx_segments_view view, size_t number) const
    {
        size_t later = number + 4096;
        if (number % short_warps != 0 || later >= svx_segments_strips(view)) return;
        const void *line = bases + later * record_words;
        if (lane() == 1) line = view.strips + later;
        if (lane() == 2) line = view.ranks + later * SVX_STRIP_ROWS;
        if (lane() < 3) asm volatile("prefetch.global.L2 [%0];" : : "l"(line));
    }

    __device__ __forceinline__ void reduce_if_short(svx_segments_view view, size_t number,
                                                    T *out) const
    {
        view.order = SVX_COLUMN_MAJOR, view.strip_shift = full_shift; /* tells the compiler so */
        uint32_t base = __ldg(bases + number * record_words + lane() % record_words);
        const warp_strip strip(view, number);
        prefetch(view, number);
        auto term = [&](size_t slot) {
            uint32_t code = __ldca(codes + slot), column = shuffle(base, code >> page_bits) + code;
            return __ldca(this->term.values + slot) *
                   (code == no_code ? 0 : __ldg(this->term.x + column));
        };
        if (__all_sync(all_lanes, base != no_base))
            store_rows(view, number, out,
                       strip.reduce<8>(T(0), svx_strip_sum{}, [&](uint32_t) { return term; }));
        else if (strip.size() <= SVX_SHORT_STRIP)
            store_rows(view, number, out, this->reduce(strip));
    }
};

template <class T>
void multiply_as(const svx_local_matrix *matrix, const void *x, void *y)
{
    plain_product<T> plain = {
        0,
        {},
        {matrix->columns, static_cast<const T *>(matrix->values), static_cast<const T *>(x)}};
    if (matrix->codes)
        reduce_strips(matrix->segments, coded_product<T>{plain, matrix->bases, matrix->codes}, y);
    else
        reduce_strips(matrix->segments, plain, y);
}

void multiply(const svx_local_matrix *matrix, const void *x, void *y)
{
    (matrix->type == SVX_F32 ? multiply_as<float> : multiply_as<double>)(matrix, x, y);
}

} // namespace

const svx_product_ops svx_product_cuda = {prepare, multiply};
