/* A context's communicator. Only this folder looks inside. */
#ifndef SVX_MPI_COMM_H
#define SVX_MPI_COMM_H

#include <mpi.h>
#include <pthread.h>

#include "core/context.h"

enum { SVX_GHOSTS_TAG, SVX_NOTICE_TAG, SVX_PARCEL_TAG };

typedef struct svx_comm {
    MPI_Comm all, node;
    int ranks_on_node;
    int place_on_node; /* says which GPU it would like; a lone context's is its parent's GPU */
    int unseen;     /* ranks on this node that work apart from this context, on jobs like its own */
    bool holds_mpi; /* the last context that does so ends it */
    bool is_waking; /* the GPU, on that thread */
    pthread_t waker;
    bool takes_device_memory; /* the user's word for it: MPI's own is not reliable */
    MPI_Datatype status_reduction, binned_sum; /* see agreement.c */
    MPI_Op merge_statuses, add_sums;
    int counts[]; /* two per rank, so that collectives with uneven shares need not allocate */
} svx_comm;

void svx_reductions_create(svx_comm *comm);
void svx_reductions_free(svx_comm *comm);

/* MPI counts in int. Whole items rather than bytes keep that far from any real job. */
static inline MPI_Datatype svx_item_type(size_t bytes)
{
    MPI_Datatype type;
    MPI_Type_contiguous((int)bytes, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    return type;
}

/* SVX_ERR_LIMIT if the items in a numbering by ranks are too many even so. */
svx_status svx_check_countable(svx_context *ctx, const int64_t *firsts);

#endif
