/* The messages of an exchange plan. Only mpi/ looks inside. */
#ifndef SVX_MPI_TRAFFIC_H
#define SVX_MPI_TRAFFIC_H

#include "mpi/comm.h"

typedef struct svx_direction {
    int peers, *peer;
    int64_t *bounds; /* rank r's items are those from bounds[r] up to bounds[r + 1] */
    size_t longest;  /* the items of one message */
    char *buffer;
} svx_direction;

typedef struct svx_traffic {
    svx_direction out, in;
    size_t widest;
    MPI_Request *requests;
    bool is_queued; /* the side stream is packing, and nothing has been sent yet */
} svx_traffic;

#endif
