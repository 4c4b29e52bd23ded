#include "python/native/job.h"

#include <time.h>

/* Taking the interpreter's lock from a busy thread costs 5 ms. */
static const double seconds_between_polls = 0.05;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Runs the handlers of pending signals. What one raises stays set until the library returns. */
static bool has_raised(void *user)
{
    py_job *job = user;
    if (job->has_raised || now() < job->next_poll) return job->has_raised;
    PyEval_RestoreThread(job->thread);
    job->has_raised = PyErr_Occurred() || PyErr_CheckSignals() != 0;
    job->thread = PyEval_SaveThread();
    job->next_poll = now() + seconds_between_polls;
    return job->has_raised;
}

/* Lists every rank's `offer`. That of a rank whose `status` is not SVX_OK is a message, and the
 * first of those is raised instead. */
static PyObject *meet(py_job *job, svx_status status, PyObject *offer)
{
    if (job->comm == Py_None) return Py_BuildValue("[O]", offer);
    PyObject *offers = PyObject_CallMethod(job->comm, "allgather", "((iO))", status, offer);
    for (Py_ssize_t rank = 0; offers && rank < PyList_Size(offers); rank++) {
        int theirs = SVX_OK;
        if (!PyArg_ParseTuple(PyList_GetItem(offers, rank), "iO", &theirs, &offer)) {
            Py_CLEAR(offers);
        } else if (theirs != SVX_OK) {
            PyErr_Format(py_exception_for((svx_status)theirs), "on rank %zd: %S", rank, offer);
            Py_CLEAR(offers);
        } else {
            PyList_SetItem(offers, rank, Py_NewRef(offer));
        }
    }
    job->failure_is_agreed = !offers;
    return offers;
}

static bool all_are_well(py_job *job)
{
    PyObject *offers = meet(job, SVX_OK, Py_None);
    Py_XDECREF(offers);
    return offers;
}

static void tell_the_others(py_job *job, PyObject *exception)
{
    PyObject *message = PyObject_Str(exception);
    PyErr_Clear();
    Py_XDECREF(meet(job, py_status_for(exception), message ? message : Py_None));
    Py_XDECREF(message);
    PyErr_Clear(); /* this rank goes on with its own */
}

bool py_job_begin(py_job *job)
{
    if (!all_are_well(job)) return false;
    job->thread = PyEval_SaveThread();
    return true;
}

bool py_job_end(py_job *job, svx_status status)
{
    PyEval_RestoreThread(job->thread);
    job->failure_is_agreed = status != SVX_OK;
    return !PyErr_Occurred() && py_job_check(job, status);
}

bool py_job_check(const py_job *job, svx_status status)
{
    if (status != SVX_OK)
        PyErr_Format(py_exception_for(status), "%s", svx_context_message(job->ctx));
    return status == SVX_OK;
}

PyObject *py_enter(py_job *job, PyObject *args)
{
    (void)args;
    if (!py_context_create(job->comm, &job->ctx)) return NULL;
    svx_context_on_poll(job->ctx, has_raised, job);
    return Py_NewRef(&job->base);
}

PyObject *py_exit(py_job *job, PyObject *args)
{
    PyObject *type = NULL, *exception = NULL, *traceback = NULL;
    if (!PyArg_ParseTuple(args, "OOO", &type, &exception, &traceback)) return NULL;
    if (exception != Py_None && !job->failure_is_agreed) tell_the_others(job, exception);
    bool ok = exception != Py_None || all_are_well(job);
    svx_property_destroy(job->solver);
    svx_transient_destroy(job->transient);
    svx_grid_destroy(job->grid);
    svx_image_close(job->image);
    py_context_destroy(job->ctx);
    *job = (py_job){job->base, .comm = job->comm};
    return py_none_if(ok);
}

PyObject *py_share(py_job *job, PyObject *args)
{
    PyObject *offer = NULL;
    return PyArg_ParseTuple(args, "O", &offer) ? meet(job, SVX_OK, offer) : NULL;
}

PyObject *py_use(py_job *job, PyObject *args)
{
    int backend = SVX_BACKEND_AUTO;
    if (!PyArg_ParseTuple(args, "i", &backend) ||
        !PY_RUN(job, svx_context_use(job->ctx, (svx_backend)backend)))
        return NULL;
    bool lacks_gpu = backend == SVX_BACKEND_AUTO && svx_context_gpu(job->ctx) < 0;
    return Py_BuildValue("zz", lacks_gpu ? svx_context_message(job->ctx) : NULL,
                         svx_context_warning(job->ctx));
}

PyObject *py_place(py_job *job, PyObject *args)
{
    (void)args;
    return Py_BuildValue("ii", svx_context_rank(job->ctx), svx_context_ranks(job->ctx));
}

PyObject *py_gpu(py_job *job, PyObject *args)
{
    (void)args;
    return PyLong_FromLong(svx_context_gpu(job->ctx));
}

PyObject *py_describe(py_job *job, PyObject *args)
{
    (void)args;
    svx_context *ctx = job->ctx;
    if (!all_are_well(job)) return NULL;
    // clang-format off
    return Py_BuildValue("{ss ss ss si sn}",
        "version", svx_version(),
        "backend", svx_context_backend(ctx) == SVX_BACKEND_CUDA ? "cuda" : "cpu",
        "device", svx_context_device(ctx),
        "ranks", svx_context_ranks(ctx),
        "peak_bytes", (Py_ssize_t)svx_context_peak_bytes(ctx));
    // clang-format on
}
