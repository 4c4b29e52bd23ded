/* A context's communicator. Only this folder looks inside. */
#ifndef SVX_MPI_COMM_H
#define SVX_MPI_COMM_H

#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>

typedef struct svx_comm {
    MPI_Comm all;
    int place_on_node;
    bool ends_mpi;
    bool is_waking; /* the GPU, on that thread */
    pthread_t waker;
    bool takes_device_memory; /* the user's word for it: MPI's own is not reliable */
    int counts[]; /* four per rank, so that collectives with uneven shares need not allocate */
} svx_comm;

#endif
