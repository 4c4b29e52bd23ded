/* MPI inside an interpreter. It starts at the first call unless mpi4py has started it, and whoever
 * started it ends it. */
#include "python/native/job.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include <sparvox/mpi.h>

static svx_context *starter; /* lasts as long as MPI, if we started that */
static pid_t process;        /* that made the first call */
static int contexts;         /* in use */

static bool has_ended(void)
{
    int ended = 0;
    MPI_Finalized(&ended);
    return ended;
}

/* A daemon thread may still be solving, and a forked child has no MPI of its own. */
static void end_mpi(void)
{
    if (contexts == 0 && process == getpid() && !has_ended()) svx_context_destroy(starter);
}

/* Python loads a module's libraries privately, but Open MPI's plug-ins look for its symbols. */
static void publish_mpi(void)
{
    Dl_info library;
    if (dladdr(__extension__(void *) PMPI_Init, &library))
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_GLOBAL | RTLD_NOLOAD);
}

/* What starting MPI adds to the environment would break any mpirun that the program goes on to run.
 */
static bool start_mpi(void)
{
    size_t count = 0;
    while (environ && environ[count]) count++;
    char **untouched = calloc(count + 1, sizeof *untouched);
    if (!untouched) return false;
    for (size_t i = 0; i < count; i++) untouched[i] = environ[i];
    publish_mpi();
    svx_status status = svx_context_create(&starter);
    environ = untouched;
    Py_AtExit(end_mpi);
    /* Another MPI's launcher is no obstacle until a call asks for more than this process. */
    return status != SVX_ERR_MEMORY;
}

static bool refuse(const char *message)
{
    PyErr_SetString(py_error, message);
    return false;
}

static bool is_mpi_usable(void)
{
    if (process == 0) process = getpid();
    if (process != getpid())
        return refuse("this process was forked after Sparvox had run, which OpenMP, CUDA and MPI "
                      "do not survive; use multiprocessing.get_context('spawn')");
    if (has_ended()) return refuse("MPI has been finalised, and cannot start again");
    int running = 0, level = 0, is_main = 0;
    MPI_Initialized(&running);
    if (!running && !start_mpi()) return PyErr_NoMemory();
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    return is_main || level >= MPI_THREAD_SERIALIZED ||
           refuse("MPI was started for one thread only, and this is another");
}

bool py_context_create(PyObject *comm, svx_context **out)
{
    if (!is_mpi_usable()) return false;
    MPI_Comm ranks = MPI_COMM_SELF;
    if (comm != Py_None) {
        PyObject *handle = PyObject_CallMethod(comm, "py2f", NULL);
        if (!handle) return false;
        ranks = MPI_Comm_f2c((MPI_Fint)PyLong_AsLong(handle));
        Py_DECREF(handle);
    }
    contexts++;
    PyThreadState *thread = PyEval_SaveThread();
    svx_status status = svx_context_create_on(ranks, out);
    PyEval_RestoreThread(thread);
    if (status == SVX_OK) return true;
    contexts--;
    return status == SVX_ERR_MEMORY ? PyErr_NoMemory() != NULL : refuse(svx_context_message(NULL));
}

void py_context_destroy(svx_context *ctx)
{
    svx_context_destroy(ctx);
    contexts--;
}

PyObject *py_mpi_version(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(version, &length);
    return PyUnicode_DecodeFSDefault(version);
}
