/* A rank's share of its node's cores. */
#include "mpi/startup/startup.h"

#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void add_place(int place, cpu_set_t *cpus)
{
    int count = omp_get_place_num_procs(place), ids[CPU_SETSIZE];
    if (count > CPU_SETSIZE) return;
    omp_get_place_proc_ids(place, ids);
    for (int i = 0; i < count; i++) CPU_SET((size_t)ids[i], cpus);
}

/* Where this rank's threads may run; nowhere if that is not known. Under OMP_PROC_BIND or
 * OMP_PLACES, OpenMP may already have bound the calling thread to the first of their places. */
static cpu_set_t find_cpus(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    omp_proc_bind_t policy = omp_get_proc_bind();
    if (policy == omp_proc_bind_true || policy == omp_proc_bind_close ||
        policy == omp_proc_bind_spread)
        for (int place = 0; place < omp_get_num_places(); place++) add_place(place, &cpus);
    else if (policy != omp_proc_bind_false) /* all threads go where the first is */
        add_place(omp_get_place_num(), &cpus);
    if (CPU_COUNT(&cpus) == 0) sched_getaffinity(0, sizeof cpus, &cpus);
    return cpus;
}

/* Where they really run. Each rank's OpenMP binds them as if it had the node to itself. */
static cpu_set_t find_bound_cpus(int threads)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
#pragma omp parallel num_threads(threads)
    {
#pragma omp critical
        add_place(omp_get_place_num(), &cpus);
    }
    return cpus;
}

static int count_on_node(cpu_set_t cpus, MPI_Comm node)
{
    MPI_Allreduce(MPI_IN_PLACE, &cpus, sizeof cpus, MPI_BYTE, MPI_BOR, node);
    return CPU_COUNT(&cpus);
}

/* The CPUs that mpirun may use, if it bound the ranks by default and started no others on this
 * node; otherwise 0. */
static int count_cpus_of_mpirun(int neighbours)
{
    cpu_set_t cpus;
    bool is_default = svx_launcher_number("OMPI_COMM_WORLD_LOCAL_SIZE", 0) == neighbours &&
                      !getenv("OMPI_MCA_hwloc_base_binding_policy") &&
                      !getenv("OMPI_MCA_rmaps_base_mapping_policy");
    return is_default && sched_getaffinity(getppid(), sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus)
                                                                               : 0;
}

void svx_cores_share(svx_context *ctx)
{
    MPI_Comm node = ctx->comm->node;
    int neighbours = ctx->comm->ranks_on_node;
    cpu_set_t mine = find_cpus();
    int allowed = count_on_node(mine, node), share = allowed / neighbours;

    /* Ranks that may run on the same cores divide them, unless the user has chosen a count. */
    bool is_chosen = getenv("OMP_NUM_THREADS");
    ctx->threads = omp_get_max_threads();
    if (!is_chosen && CPU_COUNT(&mine) > 0 && ctx->threads > share)
        ctx->threads = share > 1 ? share : 1;

    bool is_bound = neighbours > 1 && omp_get_place_num() >= 0;
    int used = count_on_node(is_bound ? find_bound_cpus(ctx->threads) : mine, node);
    int offered = count_cpus_of_mpirun(neighbours);
    if (allowed > 0 && 2 * allowed <= offered && !(is_chosen && ctx->threads <= share))
        snprintf(ctx->idle_cores, sizeof ctx->idle_cores,
                 "mpirun has bound the ranks to %d of this node's %d CPUs, and the rest are idle; "
                 "give it --bind-to none or --map-by slot:PE=N",
                 allowed, offered);
    else if (used < allowed && used < ctx->threads * neighbours)
        snprintf(ctx->idle_cores, sizeof ctx->idle_cores,
                 "OpenMP has bound the threads of %d ranks to the same %d of this node's %d CPUs; "
                 "have the launcher give each rank its own, or unset OMP_PROC_BIND and OMP_PLACES",
                 neighbours, used, allowed);
}
