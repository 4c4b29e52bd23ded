/* Sorting and grouping global ids, which are never negative. Lists are in host memory unless
 * they say otherwise. */
#ifndef SVX_MPI_IDS_H
#define SVX_MPI_IDS_H

#include "mpi/collective.h"

/* Sorts `ids` and drops repeats. Returns how many are left. */
size_t svx_ids_sort(size_t count, int64_t *ids);
/* How many of the sorted `ids` are below `id`: its position, if it is there. */
size_t svx_ids_below(size_t count, const int64_t *ids, int64_t id);

/* A stable counting sort. `places[i]` holds item i's group and becomes its sorted position.
 * `starts` is `groups` + 2 zeros, and gets each group's first position, followed by `count`. */
void svx_counting_sort(size_t count, size_t groups, uint32_t *places, uint32_t *starts);

/* Groups items in the same way by the rank that each is for, which `places` names. Local. */
svx_status svx_parcels_group(svx_arena *arena, size_t count, size_t item_bytes, const void *items,
                             uint32_t *places, svx_parcels *out);

/* The distinct ones among some ids. */
typedef struct svx_id_set {
    size_t count;
    int64_t *ids;
    uint32_t *place; /* where each of the original ones is among them */
} svx_id_set;

/* For long lists, which the back end sorts. `ids` may be in either memory. Synchronises. */
svx_status svx_id_set_create(svx_arena *arena, size_t count, const int64_t *ids, svx_id_set *out);
/* The same without `place`. */
svx_status svx_ids_distinct(svx_arena *arena, size_t count, const int64_t *ids, svx_id_set *out);
/* The same, but the whole set stays in back-end memory. */
svx_status svx_id_set_on_backend(svx_arena *arena, size_t count, const int64_t *ids,
                                 svx_id_set *out);

/* Groups sorted `ids` by their owners, where rank r owns firsts[r] up to firsts[r + 1]: its group
 * is from (*bounds)[r] up to (*bounds)[r + 1]. */
svx_status svx_ids_split(svx_arena *arena, const int64_t *firsts, size_t count, const int64_t *ids,
                         int64_t **bounds);
/* Groups them in that way, and sends each owner its group. Collective. */
svx_status svx_ids_announce(svx_arena *arena, const int64_t *firsts, size_t count, int64_t *ids,
                            svx_parcels *asked, svx_parcels *asked_of_us);

#endif
