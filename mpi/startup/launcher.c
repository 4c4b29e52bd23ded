/* The launcher that started this process, as its environment tells. */
#include "mpi/startup/startup.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The variables that hold the number of its processes, and this one's place on the node. */
typedef struct launcher {
    const char *name, *size, *place;
} launcher;

/* The first that is present counts, since an mpirun uses srun to reach other nodes. SLURM_NTASKS
 * would not do: it is also set for a batch script, which runs once. */
static const launcher launchers[] = {
    {"Open MPI's mpirun", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
    {"the mpiexec of MPICH or its kin", "PMI_SIZE", "MPI_LOCALRANKID"},
    {"srun", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"},
    {"a launcher", "PMI_SIZE", "PMI_LOCAL_RANK"}};

int svx_launcher_number(const char *variable, int otherwise)
{
    const char *text = getenv(variable);
    char *end = NULL;
    long number = text ? strtol(text, &end, 10) : -1;
    return number >= 0 && number <= INT_MAX && end > text && !*end ? (int)number : otherwise;
}

static bool has_terminal(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (terminal >= 0) close(terminal);
    return terminal >= 0;
}

/* NULL if this process was started by itself. That includes a command typed into the shell of
 * `srun --pty`, which is the only task to have a terminal. */
static const launcher *find_launcher(void)
{
    enum { HYDRA = 1, SRUN = 2, KINDS = sizeof launchers / sizeof *launchers };
    for (int kind = 0; kind < KINDS; kind++) {
        const launcher *it = &launchers[kind];
        if (!getenv(it->size) || (kind == HYDRA && !getenv(it->place))) continue;
        return kind == SRUN && has_terminal() ? NULL : it;
    }
    return NULL;
}

static int count_processes(void)
{
    const launcher *it = find_launcher();
    return it ? svx_launcher_number(it->size, 1) : 1;
}

static bool is_asked_to_be_alone(void)
{
    return svx_launcher_number("SPARVOX_ALONE", 0) == 1;
}

static bool begins_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && strncmp(text, *prefixes, strlen(*prefixes)) != 0) prefixes++;
    return *prefixes;
}

static void start_mpi(void)
{
    /* Should it find itself alone, Open MPI would start a daemon, which fails without ssh. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    int provided = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
}

/* Hides the environment variables with these prefixes while MPI starts, since they would make it
 * wait for other processes. */
static svx_status start_mpi_alone(const char *const *prefixes)
{
    size_t entries = 0, count = 0;
    while (environ && environ[entries]) entries++;
    char **hidden = calloc(entries + 1, sizeof *hidden), name[NAME_MAX];
    if (!hidden) return svx_fail(NULL, SVX_ERR_MEMORY, "there is no context: out of host memory");
    for (size_t i = 0; i < entries; i++)
        if (begins_with_any(environ[i], prefixes)) hidden[count++] = environ[i];
    for (size_t i = 0; i < count; i++) {
        snprintf(name, sizeof name, "%.*s", (int)strcspn(hidden[i], "="), hidden[i]);
        unsetenv(name);
    }
    /* Open MPI would probe every network, and race with other lone runs for a temporary folder. */
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    start_mpi();
    for (size_t i = 0; i < count; i++) putenv(hidden[i]);
    free(hidden);
    return SVX_OK;
}

svx_status svx_launcher_start_mpi(void)
{
    static const char *const of_slurm[] = {"SLURM_", NULL};
    static const char *const of_any[] = {"SLURM_",
                                         "PMI_",
                                         "PMIX_",
                                         "OMPI_APP_CTX_",
                                         "OMPI_COMM_WORLD_",
                                         "OMPI_MCA_ess",
                                         "OMPI_MCA_orte_",
                                         "OMPI_MCA_pmix",
                                         NULL};
    bool is_awaited = getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK") ||
                      count_processes() > 1;
    if (!is_awaited) return start_mpi_alone(of_slurm);
    if (is_asked_to_be_alone()) return start_mpi_alone(of_any);
    start_mpi();
    return SVX_OK;
}

svx_status svx_launcher_check(MPI_Comm comm)
{
    int world = 0, length = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &world);
    if (world > 1 || comm == MPI_COMM_SELF || count_processes() <= 1 || is_asked_to_be_alone())
        return SVX_OK;

    char library[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    MPI_Get_library_version(library, &length);
    library[strcspn(library, ",\n")] = '\0';
    for (char *gap = library; *(gap += strcspn(gap, " \t")); *gap++ = ' ') {
        const char *rest = gap + strspn(gap, " \t"); /* MPICH lines its version up in a column */
        memmove(gap + 1, rest, strlen(rest) + 1);
    }
    return svx_fail(NULL, SVX_ERR_ARGUMENT,
                    "%s started %d processes, but this program's MPI (%s) has not joined them, so "
                    "each would do the whole job and write the same files. Use the mpiexec of that "
                    "MPI, or srun with the --mpi that it needs, such as pmix or pmi2. If the "
                    "processes are meant to be separate runs, set SPARVOX_ALONE=1",
                    find_launcher()->name, count_processes(), library);
}

int svx_launcher_place(int ranks, MPI_Comm node)
{
    int place = 0;
    MPI_Comm_rank(node, &place);
    const launcher *it = find_launcher();
    return it && ranks < count_processes() ? svx_launcher_number(it->place, place) : place;
}
