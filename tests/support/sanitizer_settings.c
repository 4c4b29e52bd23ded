/* Linked into every program of a SPARVOX_SANITIZE build. The names are the sanitizers' own. */
// NOLINTBEGIN(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <mpi.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <sanitizer/ubsan_interface.h>

/* Tests ask for impossible amounts of memory on purpose, and some expect the exit status 1. */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:exitcode=99";
}

const char *__ubsan_default_options(void)
{
    return "halt_on_error=1:print_stacktrace=1:exitcode=99";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}

/* Open MPI leaks, mostly as it starts and ends. To pick those leaks out by their whole stacks would
 * take seconds a run; the few that remain, and OpenMP's, are known by the library that called
 * malloc. The last is glibc's, when it makes a locale while LOCPATH is set. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libpmix\nleak:libevent\nleak:/openmpi/\nleak:libomp.so\nleak:argz_add_sep\n";
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    __lsan_disable();
    int status = PMPI_Init_thread(argc, argv, required, provided);
    __lsan_enable();
    return status;
}

int MPI_Finalize(void)
{
    __lsan_disable();
    int status = PMPI_Finalize();
    __lsan_enable();
    return status;
}

/* A plug-in that had been unloaded would have no name to be known by. */
int dlclose(void *handle)
{
    (void)handle;
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier)
