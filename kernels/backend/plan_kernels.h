/* The lists of indices from which exchange plans are made. */
#ifndef SVX_KERNELS_BACKEND_PLAN_KERNELS_H
#define SVX_KERNELS_BACKEND_PLAN_KERNELS_H

#include <sparvox/detail/atomic.h>
#include <sparvox/detail/search.h>

#include "kernels/backend/launch/launch.h"

/* Without `from`, each item is its own index. */
SVX_MAP(shift_indices, const uint32_t *from; size_t shift; uint32_t * to;)
{
    a.to[i] = (uint32_t)(a.shift + (a.from ? a.from[i] : i));
}

/* Of sorted `ids`: marks each that differs from the next. */
SVX_MAP(mark_last_repeats, size_t count; const uint64_t *ids; uint32_t * marks;)
{
    a.marks[i] = i + 1 == a.count || a.ids[i] != a.ids[i + 1];
}

/* `before` counts those marks, and `origin` tells where each id was before the sort. */
SVX_MAP(drop_repeats, const uint64_t *ids; const uint32_t *origin, *before; int64_t * distinct;
        uint32_t * place;)
{
    a.place[a.origin[i]] = a.before[i];
    if (a.before[i + 1] > a.before[i]) a.distinct[a.before[i]] = (int64_t)a.ids[i];
}

typedef struct svx_id_range {
    uint32_t first, end;
} svx_id_range;

SVX_FN bool svx_id_is_in(svx_id_range range, uint32_t id)
{
    return id >= range.first && id < range.end;
}

SVX_MAP(keep_foreign_ids, svx_id_range own; const uint32_t *ids; int64_t * foreign;)
{
    a.foreign[i] = svx_id_is_in(a.own, a.ids[i]) ? SVX_NONE : a.ids[i];
}

SVX_MAP(localise_ids, svx_id_range own; const uint32_t *ghost; uint32_t * ids;)
{
    a.ids[i] = (svx_id_is_in(a.own, a.ids[i]) ? a.ids[i] : a.own.end + a.ghost[i]) - a.own.first;
}

SVX_MAP(subdivide_bounds, size_t stride; const uint32_t *offsets; int64_t * bounds;)
{
    a.bounds[i] = a.offsets[a.stride * (size_t)a.bounds[i]] - a.offsets[0];
}

SVX_MAP(measure_runs, const uint32_t *index, *offsets; uint32_t * lengths;)
{
    a.lengths[i] = a.offsets[a.index[i] + 1] - a.offsets[a.index[i]];
}

SVX_MAP(list_runs, const uint32_t *index, *offsets, *before; uint32_t * items;)
{
    uint32_t item = a.offsets[a.index[i]];
    for (uint32_t k = a.before[i]; k < a.before[i + 1]; k++) a.items[k] = item++;
}

/* Items grouped by rank, with all arrays in back-end memory. */
typedef struct svx_by_rank {
    size_t ranks;
    const int64_t *bounds;
} svx_by_rank;

SVX_FN size_t svx_rank_of(svx_by_rank items, size_t item)
{
    return svx_lower_bound((const uint64_t *)items.bounds + 1, items.ranks, item + 1);
}

/* Per sent item: its receiver times `stride`, plus its new number. Those without one sort last. */
SVX_MAP(pair_with_receivers, svx_by_rank sent; const uint32_t *index, *number; size_t stride;
        int64_t * pairs;)
{
    uint32_t number = a.number[a.index[i]];
    a.pairs[i] = (int64_t)(number == SVX_NONE ? a.sent.ranks * a.stride
                                              : svx_rank_of(a.sent, i) * a.stride + number);
}

SVX_MAP(drop_receivers, const int64_t *pairs; size_t stride; uint32_t * numbers;)
{
    a.numbers[i] = (uint32_t)((size_t)a.pairs[i] % a.stride);
}

/* Added to a place in a message if it is the last, which tells the receiver the length. */
#define SVX_ENDS_MESSAGE 0x80000000U

/* Turns places among all that a rank sends into places within their messages. */
SVX_MAP(place_in_messages, svx_by_rank sent; uint32_t * places;)
{
    size_t place = a.places[i], rank = svx_rank_of(a.sent, place);
    a.places[i] = rank == a.sent.ranks
                      ? SVX_NONE
                      : (uint32_t)(place - (size_t)a.sent.bounds[rank]) +
                            (place + 1 == (size_t)a.sent.bounds[rank + 1] ? SVX_ENDS_MESSAGE : 0);
}

/* Per ghost. Several may store the same length. */
SVX_MAP(measure_messages, svx_by_rank ghosts; const uint32_t *places; uint32_t * lengths;)
{
    uint32_t place = a.places[i];
    if (place != SVX_NONE && place >= SVX_ENDS_MESSAGE)
        svx_atomic_store(&a.lengths[svx_rank_of(a.ghosts, i)], place - SVX_ENDS_MESSAGE + 1);
}

/* Per ghost: from its place in a message to that in the new array, given where each message's
 * ghosts begin. */
SVX_MAP(place_ghosts, svx_by_rank ghosts; size_t owned; const uint32_t *before; uint32_t * places;)
{
    if (a.places[i] == SVX_NONE) return;
    a.places[i] =
        (uint32_t)a.owned + a.before[svx_rank_of(a.ghosts, i)] + (a.places[i] & ~SVX_ENDS_MESSAGE);
}

/* `before` counts the border tiles before each. */
SVX_MAP(order_tiles, const uint32_t *before; size_t interior; uint32_t * order;)
{
    bool is_border = a.before[i + 1] > a.before[i];
    a.order[is_border ? a.interior + a.before[i] : i - a.before[i]] = (uint32_t)i;
}

#endif
