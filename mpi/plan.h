/* A plan for exchanging ghosts. The same type serves blocks, voxels and multigrid levels.
 *
 * An array that it fills holds this rank's `owned` items, then copies of `ghosts` items that other
 * ranks own, in the order of those ranks. Plans are made on the back end: the host learns only how
 * long each message is. */
#ifndef SVX_MPI_PLAN_H
#define SVX_MPI_PLAN_H

#include "mpi/collective.h"

SVX_BEGIN_DECLS

typedef struct svx_exchange {
    svx_context *ctx;
    size_t owned, ghosts, sent;
    int64_t first, total;  /* this rank's first global id, and the items of all ranks */
    int64_t *firsts;       /* in host memory; NULL if the items are not spread over ranks */
    int64_t *ghost_ids;    /* in host memory, after svx_exchange_create or _name_ghosts */
    uint32_t *sent_index;  /* the own items to send, by receiver */
    uint32_t *ghost_index; /* where the ghosts lie, if they do not follow the own items */
    struct svx_traffic *traffic;
} svx_exchange;

/* For items that no other rank has a part of. */
svx_exchange svx_exchange_whole(svx_context *ctx, size_t items);

static inline bool svx_exchange_is_spread(const svx_exchange *plan)
{
    return plan->firsts != NULL;
}

static inline size_t svx_exchange_size(const svx_exchange *plan)
{
    return plan->owned + plan->ghosts;
}

/* The global id of an own item, or of a ghost if there are `ghost_ids`. */
static inline int64_t svx_exchange_id(const svx_exchange *plan, size_t item)
{
    return item < plan->owned ? plan->first + (int64_t)item : plan->ghost_ids[item - plan->owned];
}

/* Tells the owners of the ascending `ghost_ids`, in host memory, what to send. Collective. `firsts`
 * is from svx_number_globally. Later items may be up to `widest` bytes each. */
svx_status svx_exchange_create(svx_arena *arena, const int64_t *firsts, size_t ghosts,
                               const int64_t *ghost_ids, size_t widest, svx_exchange *out);
/* The same for `count` global `ids` of 32 bits in back-end memory, in any order and of any rank.
 * Replaces them with their places in an array that the plan fills with doubles. */
svx_status svx_exchange_localise(svx_arena *arena, const int64_t *firsts, size_t count,
                                 uint32_t *ids, svx_exchange *out);

/* Other plans are made in two steps. This gives the plan's own items global ids. Collective. */
svx_status svx_exchange_number(svx_arena *arena, svx_exchange *plan);

/* One of these gives it its messages. All are local. */

/* Rank r sends the ghosts from in[r] up to in[r + 1], and gets the items that `sent_index` lists
 * from out[r] up to out[r + 1]. The caller fills that in. */
svx_status svx_exchange_route(svx_arena *arena, const int64_t *in, const int64_t *out,
                              size_t widest, svx_exchange *plan);
/* The same, with the ascending ids that are `owed` to each rank, and those of the ghosts. */
svx_status svx_exchange_route_ids(svx_arena *arena, size_t ghosts, const int64_t *ghost_ids,
                                  svx_parcels owed, size_t widest, svx_exchange *plan);
/* The same, where each item that `parent` sends or receives stands for several. Those of its k-th
 * begin at in[stride * k] or out[stride * k], both in back-end memory. */
svx_status svx_exchange_subdivide(svx_arena *arena, const svx_exchange *parent, size_t stride,
                                  const uint32_t *in, const uint32_t *out, size_t widest,
                                  svx_exchange *plan);
/* Item k of `parent` stands for all those from offsets[k] up to offsets[k + 1]. */
svx_status svx_exchange_route_runs(svx_arena *arena, const svx_exchange *parent,
                                   const uint32_t *offsets, size_t widest, svx_exchange *plan);

/* Plans from plans, also local. */

/* One that outlives `plan`. If there is a `place`, own item i has moved to place[i]. */
svx_status svx_exchange_copy(svx_arena *arena, const svx_exchange *plan, const uint32_t *place,
                             svx_exchange *out);
/* One that borrows `plan` but has buffers of its own, so that both can be in flight. */
svx_status svx_exchange_fork(svx_arena *arena, const svx_exchange *plan, svx_exchange *out);

/* The rows of a vector of doubles that one plan fills, from `first` on. */
typedef struct svx_plan_part {
    const svx_exchange *plan;
    size_t first;
} svx_plan_part;
/* One that fills all `parts` of such a vector with one message to each neighbour. */
svx_status svx_exchange_merge(svx_arena *arena, size_t count, const svx_plan_part *parts,
                              svx_exchange *out);

SVX_END_DECLS
#endif
