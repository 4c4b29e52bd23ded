/* A plan for exchanging ghosts. The same type serves blocks, voxels and multigrid levels.
 *
 * An array that it fills holds this rank's `owned` items, then copies of `ghosts` items that other
 * ranks own, in the order of their global ids. */
#ifndef SVX_MPI_EXCHANGE_H
#define SVX_MPI_EXCHANGE_H

#include "mpi/collective.h"

SVX_BEGIN_DECLS

typedef struct svx_exchange {
    svx_context *ctx;
    size_t owned, ghosts;
    int64_t first, total;        /* this rank's first global id, and the items of all ranks */
    int64_t *firsts, *ghost_ids; /* in host memory; NULL if the items are not spread over ranks */
    struct svx_traffic *traffic; /* likewise */
} svx_exchange;

/* For items that one rank has all of, or that every rank has all of. */
svx_exchange svx_exchange_whole(svx_context *ctx, size_t items);

static inline bool svx_exchange_is_spread(const svx_exchange *plan)
{
    return plan->firsts != NULL;
}

static inline size_t svx_exchange_size(const svx_exchange *plan)
{
    return plan->owned + plan->ghosts;
}

/* The global id of an own item or a ghost. */
static inline int64_t svx_exchange_id(const svx_exchange *plan, size_t item)
{
    return item < plan->owned ? plan->first + (int64_t)item : plan->ghost_ids[item - plan->owned];
}

/* Tells the owners of the ascending `ghost_ids` what to send. Collective. `firsts` is from
 * svx_number_globally. Later items may be up to `widest` bytes each. */
svx_status svx_exchange_create(svx_arena *arena, const int64_t *firsts, size_t ghosts,
                               const int64_t *ghost_ids, size_t widest, svx_exchange *out);

/* The same on several ranks, if this one already knows the ascending ids that are `owed` to each
 * rank. Local. */
svx_status svx_exchange_assemble(svx_arena *arena, const int64_t *firsts, size_t ghosts,
                                 const int64_t *ghost_ids, svx_parcels owed, size_t widest,
                                 svx_exchange *out);

/* A plan that borrows `plan` but has buffers of its own, so that both can be in flight. Local. */
svx_status svx_exchange_fork(svx_arena *arena, const svx_exchange *plan, svx_exchange *out);

/* New local numbers, or SVX_NONE, for the items of `plan`, in back-end memory. */
typedef struct svx_renumbering {
    const svx_exchange *plan;
    uint32_t *number;
} svx_renumbering;

/* Makes the plan for `owned` new items of up to 8 bytes, such as a coarser level's. Each rank has
 * mapped its own items of `count` older plans onto them; this fills in the ghosts' part of each
 * map. Collective. */
svx_status svx_exchange_derive(svx_arena *arena, size_t owned, size_t count,
                               const svx_renumbering *maps, svx_exchange *out);

/* These talk to neighbouring ranks only, allocate nothing, do not agree and cannot fail. `items` is
 * in back-end memory; between the halves its ghosts must be left alone. */
void svx_exchange_begin(const svx_exchange *plan, size_t item_bytes, const void *items);
void svx_exchange_end(const svx_exchange *plan, size_t item_bytes, void *items);
void svx_exchange_run(const svx_exchange *plan, size_t item_bytes, void *items);

/* Several exchanges in one round, which waits for the device and the network only once. Each needs
 * a plan of its own. */
typedef struct svx_halo_of {
    const svx_exchange *plan;
    double *items;
} svx_halo_of;
void svx_exchange_run_all(size_t count, const svx_halo_of *halos);

/* The other way: combines the ghosts' values with those of their owners, in the order of the ranks.
 */
void svx_exchange_return_begin(const svx_exchange *plan, svx_type type, const void *items);
void svx_exchange_return_end(const svx_exchange *plan, svx_type type, svx_operator op, void *items);
/* Replaces either `_end` call: it waits for the messages and discards them. */
void svx_exchange_wait(const svx_exchange *plan);

/* For set-up. A host copy of the `items` that a spread plan would send, by receiver. Local. */
svx_status svx_exchange_outgoing(svx_arena *arena, const svx_exchange *plan, size_t item_bytes,
                                 const void *items, svx_parcels *out);
/* Like svx_exchange_run, for `outgoing` items in that order and `ghosts`, both in host memory. */
void svx_exchange_on_host(const svx_exchange *plan, size_t item_bytes, const void *outgoing,
                          void *ghosts);

/* For set-up: agrees, then runs the exchange. */
svx_status svx_exchange_fill(const svx_exchange *plan, size_t item_bytes, void *items);

/* For set-up. `numbers` holds, for each owned item, a local index into another numbering whose rank
 * r begins at firsts[r]. Gives, in host memory, the global id that each ghost's index stands for,
 * or -1 for SVX_NONE. Overwrites the ghosts' part of `numbers`. Collective. */
svx_status svx_exchange_ids(svx_arena *arena, const svx_exchange *plan, const int64_t *firsts,
                            uint32_t *numbers, int64_t **ids);

SVX_END_DECLS
#endif
