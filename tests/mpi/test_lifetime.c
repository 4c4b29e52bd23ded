/* Contexts before, during and after MPI, which a process can start only once.
 * Usage: test_lifetime ours|theirs, for whose part it is to start MPI. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sparvox/mpi.h>

#define REQUIRE(condition) require(condition, #condition)

static void require(bool holds, const char *condition)
{
    if (holds) return;
    fprintf(stderr, "not so: %s\n", condition);
    exit(1);
}

static bool is_refused(MPI_Comm comm)
{
    svx_context *ctx = (svx_context *)&comm;
    return svx_context_create_on(comm, &ctx) == SVX_ERR_ARGUMENT && !ctx;
}

static bool has_mpi_ended(void)
{
    int ended = 0;
    MPI_Finalized(&ended);
    return ended;
}

static void the_last_context_ends_mpi(void)
{
    svx_context *first, *second, *third;
    REQUIRE(svx_context_create(&first) == SVX_OK);
    REQUIRE(svx_context_create(&second) == SVX_OK);
    svx_context_destroy(first);
    REQUIRE(svx_context_create(&third) == SVX_OK);
    svx_context_destroy(third);
    REQUIRE(svx_context_use(second, SVX_BACKEND_CPU) == SVX_OK);
    svx_context_destroy(second);
}

static void an_intercommunicator_is_refused(int rank)
{
    MPI_Comm between;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &between);
    REQUIRE(is_refused(between));
    MPI_Comm_free(&between);
}

static void a_context_outlives_the_programs_mpi(void)
{
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    REQUIRE(is_refused(MPI_COMM_NULL));

    svx_context *ctx;
    REQUIRE(svx_context_create(&ctx) == SVX_OK);
    if (svx_context_ranks(ctx) == 2) an_intercommunicator_is_refused(svx_context_rank(ctx));
    svx_context_destroy(ctx);
    REQUIRE(!has_mpi_ended());

    REQUIRE(svx_context_create_on(MPI_COMM_WORLD, &ctx) == SVX_OK);
    MPI_Finalize();
    svx_context_destroy(ctx);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    REQUIRE(is_refused(MPI_COMM_WORLD));
    if (strcmp(argv[1], "ours") == 0)
        the_last_context_ends_mpi();
    else
        a_context_outlives_the_programs_mpi();

    svx_context *ctx;
    REQUIRE(has_mpi_ended());
    REQUIRE(is_refused(MPI_COMM_WORLD));
    REQUIRE(svx_context_create(&ctx) == SVX_ERR_ARGUMENT);
    return 0;
}
