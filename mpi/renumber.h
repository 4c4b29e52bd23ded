/* Carrying an exchange plan over to another numbering of its items. All of these are collective. */
#ifndef SVX_MPI_RENUMBER_H
#define SVX_MPI_RENUMBER_H

#include "mpi/plan.h"

SVX_BEGIN_DECLS

/* New local numbers, or SVX_NONE, for the items of `plan`, in back-end memory. */
typedef struct svx_renumbering {
    const svx_exchange *plan;
    uint32_t *number;
} svx_renumbering;

/* Makes the plan for `owned` new items of up to 8 bytes, such as a coarser level's. Each rank has
 * mapped its own items of `count` older plans onto them; this fills in the ghosts' part of each
 * map. The new ghosts are in the order of their global ids. */
svx_status svx_exchange_derive(svx_arena *arena, size_t owned, size_t count,
                               const svx_renumbering *maps, svx_exchange *out);

/* `numbers` names one of this rank's items for each of them. Gives, in host memory, the global id
 * of the item that each ghost's owner names for it. Overwrites the ghosts' part of `numbers`. */
svx_status svx_exchange_ids(svx_arena *arena, const svx_exchange *plan, uint32_t *numbers,
                            int64_t **ids);
/* Gives the plan its `ghost_ids`. */
svx_status svx_exchange_name_ghosts(svx_arena *arena, svx_exchange *plan);

SVX_END_DECLS
#endif
