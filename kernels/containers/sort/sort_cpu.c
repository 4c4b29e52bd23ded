#include <string.h>

#include "kernels/backend/launch/emit_cpu.h"
#include "kernels/containers/sort/sort.h"

enum { DIGITS = 256, GRAIN = 1 << 14 };

typedef uint32_t histogram[DIGITS];

static uint64_t varying_bits(const svx_context *ctx, size_t n, const uint64_t *keys)
{
    uint64_t bits = 0;
#pragma omp parallel for reduction(| : bits) num_threads(ctx->threads) if (n > 16 * (size_t)GRAIN)
    for (size_t i = 0; i < n; i++) bits |= keys[i] ^ keys[0];
    return bits;
}

static void sort_by_digit(const svx_context *ctx, size_t n, int shift, size_t parts,
                          histogram *next, svx_pairs from, svx_pairs to)
{
    memset(next, 0, parts * sizeof *next);
    SVX_PARALLEL(ctx, n / GRAIN)
    for (size_t part = 0; part < parts; part++)
        for (size_t i = n * part / parts, end = n * (part + 1) / parts; i < end; i++)
            next[part][(from.keys[i] >> shift) % DIGITS]++;

    uint32_t before = 0;
    for (size_t digit = 0; digit < DIGITS; digit++)
        for (size_t part = 0; part < parts; part++) {
            uint32_t count = next[part][digit];
            next[part][digit] = before;
            before += count;
        }

    SVX_PARALLEL(ctx, n / GRAIN)
    for (size_t part = 0; part < parts; part++)
        for (size_t i = n * part / parts, end = n * (part + 1) / parts; i < end; i++) {
            uint32_t place = next[part][(from.keys[i] >> shift) % DIGITS]++;
            to.keys[place] = from.keys[i];
            to.items[place] = from.items[i];
        }
}

svx_status svx_sort_pairs_cpu(svx_arena *arena, size_t n, svx_pairs *pairs)
{
    const svx_context *ctx = arena->ctx;
    size_t parts = svx_min_size((size_t)ctx->threads, svx_divide_up(n, GRAIN));
    svx_pairs spare = svx_pairs_take(arena, n);
    histogram *next = SVX_NEW(arena, histogram, parts);
    SVX_TRY(arena->status);

    for (uint64_t bits = varying_bits(ctx, n, pairs->keys); bits;) {
        int shift = svx_lowest_bit(bits);
        bits &= ~((uint64_t)(DIGITS - 1) << shift);
        svx_pairs sorted = spare;
        sort_by_digit(ctx, n, shift, parts, next, *pairs, sorted);
        spare = *pairs;
        *pairs = sorted;
    }
    svx_pairs_drop(arena, spare);
    svx_arena_drop(arena, next);
    return SVX_OK;
}
