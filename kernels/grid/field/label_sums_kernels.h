/* Sums by label, binned as in sparvox/detail/tally.h. A first pass finds each label's largest term,
 * so that the second needs only the four digits from there down. */
#ifndef SVX_KERNELS_GRID_FIELD_LABEL_SUMS_KERNELS_H
#define SVX_KERNELS_GRID_FIELD_LABEL_SUMS_KERNELS_H

#include <sparvox/detail/tally.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/backend/value_shared.h"

/* Nearby voxels mostly share a label, so an item adds up a run of them before any atomic. */
enum { SVX_LABEL_RUN = 16 };

/* All combine by their maximum, and start at 0. */
typedef struct svx_label_marks {
    uint32_t exponent;    /* of the largest finite term */
    uint32_t infinite[2]; /* as in svx_marks */
} svx_label_marks;

typedef struct svx_labelled {
    size_t voxels, count;
    svx_type label_type, term_type;
    const void *labels, *terms; /* the latter NULL for ones */
} svx_labelled;

SVX_FN double svx_labelled_term(svx_labelled in, size_t voxel)
{
    return in.terms ? svx_value_load(in.term_type, in.terms, voxel) : 1;
}

SVX_FN void svx_raise_small_mark(uint32_t *mark, uint32_t value)
{
    if (svx_atomic_load(mark) < value) svx_atomic_max(mark, value);
}

/* Per voxel. */
SVX_MAP(mark_labels, svx_labelled in; svx_label_marks * marks; uint32_t * any_is_bad;)
{
    double label = svx_value_load(a.in.label_type, a.in.labels, i),
           term = svx_labelled_term(a.in, i);
    if (label < 0) return;
    if (!(label < (double)a.in.count) || label != floor(label)) {
        svx_raise_small_mark(a.any_is_bad, 1);
        return;
    }
    svx_label_marks *marks = &a.marks[(size_t)label];
    uint32_t exponent = svx_exponent_in(svx_size_of(term));
    if (exponent != SVX_NOT_FINITE) svx_raise_small_mark(&marks->exponent, exponent);
    if (!(term > -INFINITY)) svx_raise_small_mark(&marks->infinite[0], 1);
    if (!(term < INFINITY)) svx_raise_small_mark(&marks->infinite[1], 1);
}

/* Per run. The runs take turns among some `copies` of the digits, so that few wait for one label.
 */
SVX_MAP(add_by_label, svx_labelled in; const svx_label_marks *marks; size_t copies;
        uint64_t * digits;)
{
    size_t end = svx_min_size((i + 1) * SVX_LABEL_RUN, a.in.voxels);
    for (size_t voxel = i * SVX_LABEL_RUN; voxel < end;) {
        double label = svx_value_load(a.in.label_type, a.in.labels, voxel), sum[SVX_DIGITS] = {0};
        if (label < 0) {
            voxel++;
            continue;
        }
        double scale = svx_digit_scale(a.marks[(size_t)label].exponent);
        do {
            double term = svx_labelled_term(a.in, voxel), rest = term * scale;
            if (svx_exponent_in(svx_size_of(term)) == SVX_NOT_FINITE) rest = 0;
            SVX_UNROLL for (int place = 0; place < SVX_DIGITS; place++) sum[place] +=
                svx_take_digit(&rest);
        } while (++voxel < end && svx_value_load(a.in.label_type, a.in.labels, voxel) == label);
        uint64_t *digits = a.digits + (i % a.copies * a.in.count + (size_t)label) * SVX_DIGITS;
        SVX_UNROLL for (int place = 0; place < SVX_DIGITS; place++)
        {
            if (sum[place] != 0) svx_atomic_add_64(digits + place, (uint64_t)(int64_t)sum[place]);
        }
    }
}

/* Per digit of the first copy. */
SVX_MAP(fold_copies, size_t copies, apart; uint64_t * digits;)
{
    for (size_t copy = 1; copy < a.copies; copy++) a.digits[i] += a.digits[copy * a.apart + i];
}

#endif
