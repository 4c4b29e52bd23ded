/* Exchanging ghosts by a plan. These calls talk to neighbouring ranks only, allocate nothing, do
 * not agree and cannot fail. All arrays are in back-end memory. */
#ifndef SVX_MPI_EXCHANGE_H
#define SVX_MPI_EXCHANGE_H

#include "mpi/plan.h"

SVX_BEGIN_DECLS

/* May be part of a recording. */
void svx_exchange_run(const svx_exchange *plan, size_t item_bytes, void *items);

/* The same in two halves, between which the ghosts must be left alone. The first returns once the
 * messages are on their way. */
void svx_exchange_begin(const svx_exchange *plan, size_t item_bytes, const void *items);
void svx_exchange_end(const svx_exchange *plan, size_t item_bytes, void *items);
/* Replaces the first half, and does not wait for a GPU: that packs on its side stream, and the
 * second half sends. Kernels that are queued between the two hide the whole exchange. If they
 * change an item that is sent, its ghosts may get the old value or the new. */
void svx_exchange_queue(const svx_exchange *plan, size_t item_bytes, const void *items);

/* The other way: combines the ghosts' values with those of their owners, in the order of the ranks.
 * As a whole it may be part of a recording. */
void svx_exchange_return(const svx_exchange *plan, svx_type type, svx_operator op, void *items);
void svx_exchange_return_begin(const svx_exchange *plan, svx_type type, const void *items);
void svx_exchange_return_end(const svx_exchange *plan, svx_type type, svx_operator op, void *items);
/* Replaces an `_end` call after its `_begin`: it waits for the messages and discards them. */
void svx_exchange_wait(const svx_exchange *plan);

/* Both ways between an array in the order of `sent_index` and one of the ghosts alone. */
void svx_exchange_packed(const svx_exchange *plan, size_t item_bytes, const void *sent,
                         void *ghosts);
void svx_exchange_return_packed(const svx_exchange *plan, size_t item_bytes, const void *ghosts,
                                void *sent);

/* For set-up: agrees, then runs the exchange. */
svx_status svx_exchange_fill(const svx_exchange *plan, size_t item_bytes, void *items);

SVX_END_DECLS
#endif
