/* A program that starts MPI itself. Prints the ranks of a context, or why there is none.
 * Usage: own_mpi world|self|own, where the last splits off a communicator for each rank. */
#include <stdio.h>
#include <string.h>

#include <sparvox/mpi.h>

int main(int argc, char **argv)
{
    if (argc != 2) return 1;
    int provided = 0, rank = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm own;
    MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &own);

    svx_context *ctx = NULL;
    svx_status status =
        strcmp(argv[1], "world") == 0
            ? svx_context_create(&ctx)
            : svx_context_create_on(strcmp(argv[1], "self") == 0 ? MPI_COMM_SELF : own, &ctx);
    if (status == SVX_OK)
        printf("%d\n", svx_context_ranks(ctx));
    else
        fprintf(stderr, "%s\n", svx_context_message(ctx));
    svx_context_destroy(ctx);
    MPI_Comm_free(&own);
    MPI_Finalize();
    return status == SVX_OK ? 0 : status == SVX_ERR_ARGUMENT ? 2 : 1;
}
