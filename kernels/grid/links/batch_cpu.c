/* What comes before and after a kernel's body on the CPU, for a batch of rows at a time. */
#include <sparvox/detail/pass_cpu.h>

/* Left to itself, gcc works in 16 bits and spends its time widening. */
enum { LANES = 8 };

typedef uint32_t lanes __attribute__((vector_size(LANES * sizeof(uint32_t))));

enum { ROWS_PER_FAR = 4 }; /* two of a block's eight layers look outside */

/* Into the second-level cache. The address need not exist. */
static void prefetch(const void *base, size_t bytes_on)
{
    __builtin_prefetch((const char *)base + bytes_on, 0, 2);
}

/* Decodes all links as short distances, in vectors, and then overwrites the few far ones. */
static void follow_line(const svx_links_view *links, svx_line line, uint32_t first, size_t count,
                        uint32_t *found)
{
    size_t end = line.lists[svx_divide_up(first + count, SVX_GROUP_ROWS)];
    lanes rows = first + (lanes){0, 1, 2, 3, 4, 5, 6, 7}, absent = links->absent + (lanes){0};
    for (size_t k = 0; k < count; k += LANES, rows += LANES) {
        const uint16_t *at = line.codes + first + k;
        /* For the next batch. The hardware's prefetcher cannot follow so many short streams. */
        prefetch(at, SVX_BATCH_ROWS * sizeof *at);
        prefetch(line.far + end, k / ROWS_PER_FAR * sizeof *line.far);
        prefetch(line.seekers + end, k / ROWS_PER_FAR * sizeof *line.seekers);
        lanes codes = {at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]};
        lanes down = codes & 0xff, up = codes >> 8;
        lanes none_below = (lanes)(down == SVX_LINK_ABSENT),
              none_above = (lanes)(up == SVX_LINK_ABSENT);
        lanes to_absent = absent - rows;
        lanes below = rows - down + (none_below & to_absent),
              above = rows + up + (none_above & to_absent);
        memcpy(found + k, &below, sizeof below);
        memcpy(found + SVX_BATCH_ROWS + k, &above, sizeof above);
    }
    for (size_t k = line.lists[first / SVX_GROUP_ROWS]; k < end; k++)
        found[line.seekers[k]] = line.far[k];
}

void svx_batch_follow(const svx_links_view *links, int reach, svx_batch *batch)
{
    for (size_t line = 0; line < SVX_LINES; line++)
        if (svx_uses_line(reach, (int)line))
            follow_line(links, links->line[line], batch->first, batch->count,
                        batch->beside + 2 * line * SVX_BATCH_ROWS);
}

static void add_up(const double *terms, size_t count, int sum, svx_tally *tally)
{
    uint32_t size = 0;
    for (size_t k = 0; k < count; k++)
        size = svx_size_of(terms[k]) > size ? svx_size_of(terms[k]) : size;
    if (size == 0) return;
    uint32_t exponent = svx_exponent_in(size);
    if (exponent == SVX_NOT_FINITE) {
        for (size_t k = 0; k < count; k++) svx_mark_if_infinite(&tally->marks, sum, terms[k]);
        return;
    }
    double rest[SVX_BATCH_ROWS];
    for (size_t k = 0; k < count; k++) rest[k] = terms[k] * svx_digit_scale(exponent);
    for (uint32_t place = 0; place < SVX_DIGITS; place++) {
        double digit = 0;
        SVX_PRAGMA(omp simd reduction(+ : digit))
        for (size_t k = 0; k < count; k++) digit += svx_take_digit(&rest[k]);
        svx_atomic_add_64(&tally->digits[sum][svx_bin_of(exponent, place)],
                          (uint64_t)(int64_t)digit);
    }
    svx_raise_mark(&tally->marks.exponent[sum], exponent);
}

static void raise_to_largest(uint64_t *mark, const double *values, size_t count)
{
    uint64_t differs = 0, most = 0;
    for (size_t k = 0; k < count; k++) differs |= svx_bits_of(values[k]) ^ svx_bits_of(-INFINITY);
    for (size_t k = 0; differs && k < count; k++)
        most = svx_rank_of(values[k]) > most ? svx_rank_of(values[k]) : most;
    svx_raise_mark(mark, most);
}

void svx_batch_add_up(const svx_batch *batch, svx_tally *tally)
{
    for (int sum = 0; sum < SVX_TALLY_SUMS; sum++)
        add_up(batch->sum[sum], batch->count, sum, tally);
    raise_to_largest(&tally->marks.most, batch->most, batch->count);
    raise_to_largest(&tally->marks.most_negated, batch->most_negated, batch->count);
}
