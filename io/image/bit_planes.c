#include "io/image/bit_planes.h"

#include <string.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

#include <sparvox/grid.h>

#include <sparvox/detail/block.h>

#define LOW_BITS UINT64_C(0x0101010101010101)

enum { EDGE = SVX_BLOCK_EDGE };

svx_bit_planes svx_bit_planes_on(svx_arena *arena, svx_tiling tiling, size_t planes, int64_t slices)
{
    size_t row_words = svx_divide_up((size_t)svx_tiling_edge(&tiling, SVX_X), 64);
    size_t rows = (size_t)(slices * tiling.shape[SVX_Y]);
    svx_bit_planes bits = {.tiling = tiling, .planes = planes, .row_words = row_words, .parts = 1};
    bits.words = SVX_NEW_HOST(arena, uint64_t, rows * planes * row_words);
    bits.blank = SVX_NEW_HOST(arena, uint64_t, planes * row_words);
    return bits;
}

static uint64_t *row_at(const svx_bit_planes *bits, int64_t slice, int64_t y)
{
    return bits->words +
           (size_t)(slice * bits->tiling.shape[SVX_Y] + y) * bits->planes * bits->row_words;
}

/* Bit `plane` of each of 64 codes. */
static uint64_t gather_bits(const uint8_t *codes, size_t plane)
{
    uint64_t word = 0;
#ifdef __SSE2__
    for (int i = 0; i < 64; i += 16) {
        __m128i sixteen = _mm_loadu_si128((const __m128i *)(codes + i));
        word |= (uint64_t)_mm_movemask_epi8(_mm_slli_epi64(sixteen, 7 - (int)plane)) << i;
    }
#else
    for (int i = 0; i < 64; i += 8) {
        uint64_t eight = 0;
        memcpy(&eight, codes + i, sizeof eight);
        /* The product gathers the low bits of all eight bytes in the top one. */
        word |= ((eight >> plane & LOW_BITS) * 0x0102040810204080 >> 56) << i;
    }
#endif
    return word;
}

void svx_bit_planes_set(const svx_bit_planes *bits, int64_t slice, int64_t y, uint8_t *codes)
{
    size_t refine = (size_t)bits->tiling.refine, words = bits->row_words;
    size_t width = (size_t)bits->tiling.shape[SVX_X] * refine;
    for (size_t x = refine > 1 ? width / refine : 0; x-- > 0;)
        memset(codes + x * refine, codes[x], refine);
    for (size_t copy = 1; copy < (size_t)bits->tiling.mirror; copy++) {
        uint8_t *restrict after = codes + copy * width;
        const uint8_t *restrict before = after - width;
        for (size_t x = 0; x < width; x++) after[x] = before[width - 1 - x];
    }
    uint64_t *row = row_at(bits, slice, y);
    for (size_t plane = 0; plane < bits->planes; plane++)
        for (size_t word = 0; word < words; word++) *row++ = gather_bits(codes + 64 * word, plane);
}

static inline uint64_t match_word(const uint8_t *samples, uint8_t low, uint8_t span)
{
#ifdef __AVX2__
    uint64_t word = 0;
    for (int i = 0; i < 64; i += 32) {
        __m256i above = _mm256_sub_epi8(_mm256_loadu_si256((const __m256i *)(samples + i)),
                                        _mm256_set1_epi8((char)low));
        __m256i within =
            _mm256_cmpeq_epi8(above, _mm256_min_epu8(above, _mm256_set1_epi8((char)span)));
        word |= (uint64_t)(uint32_t)_mm256_movemask_epi8(within) << i;
    }
    return word;
#else
    uint8_t matches[64];
    for (int i = 0; i < 64; i++) matches[i] = (uint8_t)(samples[i] - low) <= span ? 0xff : 0;
    return gather_bits(matches, 7);
#endif
}

/* Adds the matches to those of `row` that `kept` has, and tells whether there are any. */
static inline bool match_plane(const uint8_t *samples, size_t width, uint8_t low, uint8_t span,
                               uint64_t kept, uint64_t *row)
{
    uint64_t any = 0, found = 0;
    for (size_t x = 0; x + 64 <= width; x += 64, row++) {
        any |= found = match_word(samples + x, low, span);
        *row = (*row & kept) | found;
    }
    if (width % 64 == 0) return any;
    found = match_word(samples + width - 64, low, span) >> (64 - width % 64);
    *row = (*row & kept) | found;
    return any | found;
}

bool svx_bit_planes_match(const svx_bit_planes *bits, int64_t slice, int64_t y,
                          const uint8_t *samples, uint8_t low, uint8_t span, uint8_t code)
{
    size_t width = (size_t)bits->tiling.shape[SVX_X], words = bits->row_words;
    uint64_t *row = row_at(bits, slice, y);
    if (code == 1) {
        for (size_t word = words; word < bits->planes * words; word++) row[word] = 0;
        return match_plane(samples, width, low, span, 0, row);
    }
    bool any = true;
    for (unsigned left = code; left && any; left &= left - 1)
        any = match_plane(samples, width, low, span, UINT64_MAX,
                          row + (size_t)svx_lowest_bit(left) * words);
    return any;
}

int64_t svx_bit_planes_count(const svx_bit_planes *bits, int64_t slices)
{
    int64_t count = 0;
    for (int64_t y = 0; y < slices * bits->tiling.shape[SVX_Y]; y++) {
        const uint64_t *row = row_at(bits, 0, y);
        for (size_t word = 0; word < bits->row_words; word++) count += svx_popcount(row[word]);
    }
    return count;
}

/* One copy along z of a batch: slices `low` up to `high` of the whole box. */
typedef struct slab {
    const svx_bit_planes *bits;
    int64_t first_slice, low, high, bars_per_layer;
} slab;

/* The blocks that differ only in x, and the rows that run through them. */
typedef struct bar {
    int64_t z, y;
    const uint64_t *rows[EDGE][EDGE];
} bar;

static bar bar_at(const slab *s, int64_t number)
{
    const svx_bit_planes *bits = s->bits;
    bar b = {.z = s->low / EDGE + number / s->bars_per_layer, .y = number % s->bars_per_layer};
    const svx_tiling *tiling = &bits->tiling;
    int64_t height = svx_tiling_edge(tiling, SVX_Y), source_y[EDGE];
    for (int j = 0; j < EDGE; j++) source_y[j] = svx_tiling_source(tiling, SVX_Y, EDGE * b.y + j);
    for (int k = 0; k < EDGE; k++) {
        int64_t z = EDGE * b.z + k, slice = svx_tiling_source(tiling, SVX_Z, z) - s->first_slice;
        for (int j = 0; j < EDGE; j++) {
            bool inside = z >= s->low && z < s->high && EDGE * b.y + j < height;
            b.rows[k][j] = inside ? row_at(bits, slice, source_y[j]) : bits->blank;
        }
    }
    return b;
}

/* A word of a row crosses eight blocks. Byte i of the result is 1 if the i-th has any voxel. */
static uint64_t occupied_blocks(const bar *b, size_t word)
{
    uint64_t any = 0;
    for (int k = 0; k < EDGE; k++)
        for (int j = 0; j < EDGE; j++) any |= b->rows[k][j][word];
    any |= any >> 4;
    any |= any >> 2;
    return (any | any >> 1) & LOW_BITS;
}

/* In each layer, byte i of word j trades places with byte j of word i: rows become blocks. */
static void transpose_bytes(uint64_t words[EDGE][EDGE])
{
    static const uint64_t kept[] = {0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff};
    SVX_UNROLL
    for (int level = 0; level < 3; level++) {
        int gap = 1 << level;
        SVX_UNROLL
        for (int j = 0; j < EDGE; j++) {
            if (j & gap) continue;
#pragma omp simd
            for (int layer = 0; layer < EDGE; layer++) {
                uint64_t change =
                    (words[j][layer] >> 8 * gap ^ words[j + gap][layer]) & kept[level];
                words[j][layer] ^= change << 8 * gap;
                words[j + gap][layer] ^= change;
            }
        }
    }
}

/* Index z of the words trades places with the index of the bits in a byte, or of the bytes. */
static void exchange_z_with(int axis, uint64_t mask[EDGE])
{
    static const uint64_t kept[][3] = {
        [SVX_Y] = {0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff},
        [SVX_X] = {0x55 * LOW_BITS, 0x33 * LOW_BITS, 0x0f * LOW_BITS}};
    for (int level = 0; level < 3; level++) {
        for (int z = 0, gap = 1 << level, shift = axis == SVX_Y ? 8 * gap : gap; z < EDGE; z++) {
            uint64_t change = z & gap ? 0 : (mask[z] >> shift ^ mask[z | gap]) & kept[axis][level];
            mask[z] ^= change << shift;
            mask[z | gap] ^= change;
        }
    }
}

/* From the stored axes to z, y and x, by at most three exchanges. */
static void turn_masks(const int axis_at[3], uint64_t masks[EDGE][EDGE])
{
    for (int at[] = {axis_at[0], axis_at[1], axis_at[2]}; at[0] != SVX_Z || at[1] != SVX_Y;) {
        int first = at[0], other = first == SVX_Z ? SVX_Y : first;
        for (int i = 0; i < EDGE; i++) exchange_z_with(other, masks[i]);
        at[0] = at[other];
        at[other] = first;
    }
}

static void cut_bar(const svx_bit_planes *bits, const bar *b, uint64_t *keys, uint64_t *records)
{
    size_t record_words = bits->planes * SVX_BLOCK_WORDS;
    for (size_t word = 0; word < bits->row_words; word++) {
        uint64_t occupied = occupied_blocks(b, word);
        if (!occupied) continue;
        for (size_t plane = 0; plane < bits->planes; plane++) {
            uint64_t masks[EDGE][EDGE], *to = records + plane * SVX_BLOCK_WORDS;
            for (int j = 0; j < EDGE; j++)
                for (int k = 0; k < EDGE; k++)
                    masks[j][k] = b->rows[k][j][plane * bits->row_words + word];
            transpose_bytes(masks);
            turn_masks(bits->axis_at, masks);
            for (uint64_t left = occupied; left; left &= left - 1, to += record_words)
                memcpy(to, masks[svx_lowest_bit(left) / 8], sizeof *masks);
        }
        for (uint64_t left = occupied; left; left &= left - 1, records += record_words) {
            int64_t at[3] = {0};
            at[bits->axis_at[0]] = b->z;
            at[bits->axis_at[1]] = b->y;
            at[bits->axis_at[2]] = (int64_t)(8 * word) + svx_lowest_bit(left) / 8;
            *keys++ = svx_block_key(at[SVX_Z], at[SVX_Y], at[SVX_X]);
        }
    }
}

static svx_status cut_slab(svx_arena *arena, const slab *s, svx_block_list **list)
{
    svx_context *ctx = arena->ctx;
    const svx_bit_planes *bits = s->bits;
    int64_t all = ((s->high - 1) / EDGE - s->low / EDGE + 1) * s->bars_per_layer;
    int64_t skipped = all * bits->part / bits->parts;
    int64_t bars = all * (bits->part + 1) / bits->parts - skipped;
    SVX_SCRATCH(scratch, ctx);
    size_t *firsts = SVX_NEW_HOST(&scratch, size_t, (size_t)bars + 1);
    SVX_TRY(scratch.status);
#pragma omp parallel for num_threads(ctx->threads)
    for (int64_t number = 0; number < bars; number++) {
        bar b = bar_at(s, skipped + number);
        for (size_t word = 0; word < bits->row_words; word++)
            firsts[number + 1] += svx_popcount(occupied_blocks(&b, word));
    }
    for (int64_t number = 0; number < bars; number++) firsts[number + 1] += firsts[number];

    size_t blocks = firsts[bars], record_words = bits->planes * SVX_BLOCK_WORDS;
    svx_block_list *added = SVX_NEW_HOST(arena, svx_block_list, 1);
    uint64_t *keys = SVX_NEW_HOST(arena, uint64_t, blocks * (1 + record_words));
    SVX_TRY(arena->status);
    uint64_t *records = keys + blocks;
#pragma omp parallel for num_threads(ctx->threads)
    for (int64_t number = 0; number < bars; number++) {
        bar b = bar_at(s, skipped + number);
        cut_bar(bits, &b, keys + firsts[number], records + firsts[number] * record_words);
    }
    *added = (svx_block_list){*list, blocks, keys, records};
    *list = added;
    return SVX_OK;
}

svx_status svx_bit_planes_cut(svx_arena *arena, const svx_bit_planes *bits, int64_t begin,
                              int64_t end, svx_block_list **list)
{
    const svx_tiling *tiling = &bits->tiling;
    int64_t depth = tiling->shape[SVX_Z], thickness = (end - begin) * tiling->refine;
    int64_t bars_per_layer = (svx_tiling_edge(tiling, SVX_Y) + EDGE - 1) / EDGE;
    for (int copy = 0; copy < tiling->mirror; copy++) {
        int64_t low = (copy * depth + (copy % 2 == 0 ? begin : depth - end)) * tiling->refine;
        SVX_TRY(cut_slab(arena, &(slab){bits, begin, low, low + thickness, bars_per_layer}, list));
    }
    return SVX_OK;
}
