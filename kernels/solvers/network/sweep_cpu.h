/* The OpenMP loop behind sweep.h. A chunk's slots fit the first-level cache. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_SWEEP_CPU_H
#define SVX_KERNELS_SOLVERS_NETWORK_SWEEP_CPU_H

#include "kernels/backend/launch/emit_cpu.h"
#include "kernels/solvers/network/star_shared.h"

/* `load(from, source)` gives a source's value. */
#define SVX_STAGE(gather, chunk, slots, load, from)                                                \
    do {                                                                                           \
        size_t rim_slot = SVX_SLOT_WINDOW + (chunk).window_size;                                   \
        for (size_t k = 0; k < (chunk).window_size; k++)                                           \
            (slots)[SVX_SLOT_WINDOW + k] = load(from, (chunk).window + k);                         \
        for (size_t k = 0; k < (chunk).rim_size; k++)                                              \
            (slots)[rim_slot + k] = load(from, (gather).rim[(chunk).rim + k]);                     \
    } while (0)

typedef struct svx_vector {
    svx_type type;
    const void *values;
} svx_vector;

SVX_FN double svx_vector_at(svx_vector vector, size_t at)
{
    return svx_value_load(vector.type, vector.values, at);
}

/* A chunk's part of a vector that may be missing. A branch would keep its loop scalar. */
SVX_FN svx_vector svx_part_or_zeros(svx_type type, const void *values, size_t first)
{
    static const double zeros[SVX_CHUNK_ROWS];
    svx_vector part = {type, values ? svx_values_from(type, values, first) : zeros};
    return part;
}

SVX_FN void svx_stage_columns(svx_colour colour, svx_chunk chunk, uint8_t *columns)
{
    for (uint32_t slot = 0; slot < SVX_SLOT_WINDOW; slot++) columns[slot] = svx_wall_column(slot);
    SVX_STAGE(colour.gather, chunk, columns, svx_column_of, colour);
}

/* Loading the two slots apart takes fewer instructions than splitting their pair. */
SVX_FN double svx_pair_sum(const uint32_t *pair, const double *values)
{
    typedef uint16_t __attribute__((may_alias)) half;
    return values[((const half *)pair)[0]] + values[((const half *)pair)[1]];
}

/* A loop of its own, and a scalar one: vector gathers are slower than plain loads on most CPUs. */
SVX_FN void svx_uniform_sums(svx_gather_table gather, size_t first, size_t count,
                             const double *values, double *neighbour_sums)
{
    SVX_PRAGMA(GCC unroll 4)
    for (size_t k = 0; k < count; k++) {
        neighbour_sums[k] = svx_pair_sum(gather.slots[0] + first + k, values) +
                            svx_pair_sum(gather.slots[1] + first + k, values) +
                            svx_pair_sum(gather.slots[2] + first + k, values);
        __asm__ volatile("");
    }
}

SVX_FN double svx_sum_terms(const double *terms, size_t count)
{
    double sum = 0;
    SVX_PRAGMA(omp simd reduction(+ : sum))
    for (size_t k = 0; k < count; k++) sum += terms[k];
    return sum;
}

/* Any branch would keep the loop over a chunk scalar, so it is compiled for each form and type, and
 * with and without gains. */
#define SVX_EMIT_SWEEP(name, input_type, own_type, terms)                                          \
    SVX_FN void svx_##name##_chunk(svx_##name##_args a, svx_form form, size_t number)              \
    {                                                                                              \
        const bool uniform = svx_is_uniform(form);                                                 \
        const svx_vector input = {SVX_SWEEP_TYPE(input_type, a.type), a.input};                    \
        svx_gather_table gather = a.colour.gather;                                                 \
        svx_chunk chunk = gather.chunks[number];                                                   \
        size_t first = number * SVX_CHUNK_ROWS;                                                    \
        size_t count = svx_min_size(SVX_CHUNK_ROWS, gather.rows - first);                          \
        double values[SVX_MAX_SLOTS], neighbour_sums[SVX_CHUNK_ROWS], term[2][SVX_CHUNK_ROWS];     \
        svx_vector own = svx_part_or_zeros(SVX_SWEEP_TYPE(own_type, a.type), a.own, first);        \
        svx_vector rhs = svx_part_or_zeros(SVX_SWEEP_TYPE(own_type, a.type), a.rhs, first);        \
        uint8_t columns[SVX_MAX_SLOTS];                                                            \
        for (uint32_t slot = 0; slot < SVX_SLOT_WINDOW; slot++)                                    \
            values[slot] = svx_wall_value(uniform, slot, a.dirichlet);                             \
        SVX_STAGE(gather, chunk, values, svx_vector_at, input);                                    \
        if (uniform) svx_uniform_sums(gather, first, count, values, neighbour_sums);               \
        if (form == SVX_TABULATED) svx_stage_columns(a.colour, chunk, columns);                    \
                                                                                                   \
        SVX_INDEPENDENT for (size_t k = 0; k < count; k++)                                         \
        {                                                                                          \
            svx_row row = svx_row_of(a.colour, form, first + k, svx_slots_of(gather, first + k));  \
            row = svx_load_gains(a.colour, form, row);                                             \
            svx_staged staged = {SVX_F64, values, columns};                                        \
            svx_star star = uniform                                                                \
                                ? svx_uniform_star(a.colour, form, row, staged, neighbour_sums[k]) \
                                : svx_weighted_star(a.colour, form, row, staged);                  \
            star.own = svx_vector_at(own, k);                                                      \
            star.rhs = svx_vector_at(rhs, k);                                                      \
            svx_sums found = svx_##name##_item(a, first + k, star);                                \
            if ((terms) > 0) term[0][k] = found.of[0];                                             \
            if ((terms) > 1) term[1][k] = found.of[1];                                             \
        }                                                                                          \
        for (int k = 0; k < (terms); k++) a.partial[number].of[k] = svx_sum_terms(term[k], count); \
    }                                                                                              \
    static void svx_##name##_any_chunk(svx_##name##_args a, size_t number)                         \
    {                                                                                              \
        svx_form form = svx_sweep_form(a.colour);                                                  \
        if (form == SVX_UNIFORM) {                                                                 \
            SVX_REAL_VARIANTS(svx_##name##_chunk(a, SVX_UNIFORM, number))                          \
        } else if (form == SVX_ADJUSTED && a.colour.gain) {                                        \
            SVX_REAL_VARIANTS(svx_##name##_chunk(a, SVX_ADJUSTED, number))                         \
        } else if (form == SVX_ADJUSTED) {                                                         \
            a.colour.gain = NULL;                                                                  \
            SVX_REAL_VARIANTS(svx_##name##_chunk(a, SVX_ADJUSTED, number))                         \
        } else if (form == SVX_TABULATED) {                                                        \
            SVX_REAL_VARIANTS(svx_##name##_chunk(a, SVX_TABULATED, number))                        \
        } else {                                                                                   \
            a.type = SVX_F64;                                                                      \
            svx_##name##_chunk(a, SVX_STORED, number);                                             \
        }                                                                                          \
    }                                                                                              \
    void svx_##name##_cpu(svx_context *ctx, svx_##name##_args a)                                   \
    {                                                                                              \
        svx_tile_list chunks = svx_chunks_of(a.colour.gather, a.part);                             \
        SVX_PARALLEL(ctx, chunks.count)                                                            \
        for (size_t k = 0; k < chunks.count; k++)                                                  \
            svx_##name##_any_chunk(a, svx_listed_tile(chunks, k));                                 \
    }

#endif
