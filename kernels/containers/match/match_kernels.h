/* Building and searching the inverted index, and selecting the largest of an array of counts. */
#ifndef SVX_KERNELS_CONTAINERS_MATCH_MATCH_KERNELS_H
#define SVX_KERNELS_CONTAINERS_MATCH_MATCH_KERNELS_H

#include <sparvox/detail/atomic.h>
#include <sparvox/match_counter.h>

#include "kernels/backend/launch/launch.h"

/* `*last_bad` becomes one more than the number of the last posting that is out of range. */
SVX_MAP(key_postings, svx_postings postings; size_t objects; uint64_t * terms;
        uint32_t * members, *last_bad;)
{
    uint32_t object = a.postings.objects[i], attribute = a.postings.attributes[i];
    if (object >= a.objects || attribute >= SVX_MATCH_ATTRIBUTES)
        svx_atomic_max(a.last_bad, (uint32_t)i + 1);
    a.terms[i] = svx_match_term(object / SVX_MATCH_CHUNK, attribute, a.postings.values[i]);
    a.members[i] = object % SVX_MATCH_CHUNK;
}

SVX_MAP(store_postings, const uint64_t *terms; const uint32_t *members; uint16_t * stored;
        uint8_t * starts_term;)
{
    a.stored[i] = (uint16_t)a.members[i];
    a.starts_term[i] = i == 0 || a.terms[i] != a.terms[i - 1];
}

/* Per chunk and range. */
SVX_MAP(find_slices, svx_match_view index; size_t range_count; const svx_match_range *ranges;
        svx_match_slice * slices;)
{
    svx_match_range range = a.ranges[i % a.range_count];
    a.slices[i] =
        svx_match_find(a.index, i / a.range_count, range.attribute, range.low, range.high);
}

SVX_TOTAL(sum_counts, const uint64_t *counts;)
{
    return svx_terms((double)a.counts[i], 0, 0);
}

/* How many counts reach the threshold if it rises by one, two and three steps. */
SVX_TOTAL(try_thresholds, const uint64_t *counts; uint64_t threshold, step;)
{
    uint64_t count = a.counts[i];
    return svx_terms(count >= a.threshold + a.step, count >= a.threshold + 2 * a.step,
                     count >= a.threshold + 3 * a.step);
}

SVX_MAP(gate_counts, const uint64_t *counts; uint64_t threshold; uint8_t * leads, *ties;)
{
    a.leads[i] = a.counts[i] > a.threshold;
    a.ties[i] = a.counts[i] == a.threshold && a.threshold > 0;
}

/* Keys that sort by falling count. */
SVX_MAP(key_counts, const uint64_t *counts; const uint32_t *objects; uint64_t * keys;)
{
    a.keys[i] = ~a.counts[a.objects[i]];
}

#endif
