/* What comes before and after a kernel's body on the CPU, for a batch of rows at a time. */
#include <sparvox/detail/pass_cpu.h>

/* Bit 2 k + side is set if that side of the group's row k is far. */
static uint64_t far_sides(const uint16_t *codes)
{
    _Static_assert(SVX_LINK_FAR == 0xc0, "a far code has its two highest bits set");
    uint64_t sides = 0;
    SVX_UNROLL for (size_t k = 0; k < 8; k++)
    {
        uint64_t eight;
        memcpy(&eight, codes + 4 * k, sizeof eight);
        sides |= (eight & eight << 1 & 0x8080808080808080) * 0x0002040810204081 >> 56 << 8 * k;
    }
    return sides;
}

/* Takes all neighbours for near, in vectors, and then mends the few that are not. */
static void follow_line(const svx_links_view *links, svx_line line, uint32_t first, size_t count,
                        uint32_t found[2][SVX_BATCH_ROWS])
{
    const uint16_t *codes = line.codes + first;
    const uint32_t *far = line.far + line.lists[first / SVX_GROUP_ROWS];
    uint32_t absent = links->absent;
    SVX_INDEPENDENT for (uint32_t k = 0; k < (uint32_t)count; k++)
    {
        uint32_t down = codes[k] & 0xff, up = codes[k] >> 8;
        found[0][k] = down == SVX_LINK_ABSENT ? absent : first + k - down;
        found[1][k] = up == SVX_LINK_ABSENT ? absent : first + k + up;
    }
    for (size_t group = 0; group < count; group += SVX_GROUP_ROWS)
        for (uint64_t rest = far_sides(codes + group); rest; rest &= rest - 1) {
            size_t side = (size_t)svx_lowest_bit(rest);
            found[side % 2][group + side / 2] = *far++;
        }
}

void svx_batch_find_faces(const svx_links_view *links, svx_batch *batch)
{
    for (int face = 0; face < 6; face += 2)
        follow_line(links, links->line[svx_line_of(svx_face_step(face))], batch->first,
                    batch->count, batch->face + face);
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
    uint64_t most = 0;
    for (size_t k = 0; k < count; k++)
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
