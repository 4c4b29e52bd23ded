/* A context's communicator. Only mpi/ and the HDF5 writer look inside. */
#ifndef SVX_MPI_COMM_H
#define SVX_MPI_COMM_H

#include <mpi.h>
#include <pthread.h>

#include "core/context.h"

enum { SVX_GHOSTS_TAG, SVX_PARCEL_TAG, SVX_MIGRATION_TAG };
enum { SVX_PACKET_BYTES = 1 << 20 }; /* the longest message of a delivery */

typedef struct svx_comm {
    MPI_Comm all, node;
    int ranks_on_node;
    int place_on_node; /* picks its preferred GPU; see svx_gpu_claim */
    int unseen;        /* other ranks of the node, each on a like job in a context of its own */
    bool holds_mpi;    /* the last context that does so ends it */
    bool is_waking;    /* the thread `waker` is starting the GPU */
    pthread_t waker;
    /* See startup/transport.c. */
    size_t least_direct_bytes; /* a message this long goes from a GPU's memory, not the host's */
    size_t least_overlapped_ghosts; /* a pass with this many is split, to hide their exchange */
    MPI_Datatype status_reduction, binned_sum; /* see agreement.c */
    MPI_Op merge_statuses, add_sums;
    char discarded[SVX_PACKET_BYTES]; /* takes the packets that a rank has no memory for */
    int counts[]; /* two per rank, so that collectives with uneven shares need not allocate */
} svx_comm;

/* Where to keep a buffer whose longest message has so many `bytes`. */
static inline svx_memory svx_memory_for(const svx_context *ctx, size_t bytes)
{
    return bytes >= ctx->comm->least_direct_bytes ? SVX_MEMORY_SHAREABLE : SVX_MEMORY_PINNED;
}

void svx_reductions_create(svx_comm *comm);
void svx_reductions_free(svx_comm *comm);

/* A datatype for one item. MPI counts in int, which a count of bytes would soon overflow. */
static inline MPI_Datatype svx_item_type(size_t bytes)
{
    MPI_Datatype type;
    MPI_Type_contiguous((int)bytes, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    return type;
}

/* SVX_ERR_LIMIT if there are more `items` than an int can count. */
svx_status svx_check_countable(svx_context *ctx, int64_t items);

#endif
