/* One call of the package: a context, and what is built on it until the `with` block ends.
 *
 * Python may raise on one rank between any two methods, if only for Ctrl-C. So, as in the library,
 * every collective method first agrees that all ranks are well, and a rank that has raised meets
 * the others from __exit__. */
#ifndef SVX_PYTHON_JOB_H
#define SVX_PYTHON_JOB_H

#include <Python.h>

#include <sparvox/sparvox.h>

typedef struct py_job {
    PyObject base;
    PyObject *comm; /* mpi4py's, or None */
    bool failure_is_agreed;
    PyThreadState *thread; /* set aside while the library runs */
    double next_poll;
    bool has_raised; /* while the library ran */

    svx_context *ctx;
    svx_image *image;
    svx_grid *grid;
    const svx_property *property;
    svx_property_solver *solver;
    svx_transient *transient;
    svx_transient_state state;
} py_job;

/* Makes a collective call of the library, which may not touch Python objects. False if it raised.
 */
#define PY_RUN(job, call) (py_job_begin(job) && py_job_end(job, call))
bool py_job_begin(py_job *job);
bool py_job_end(py_job *job, svx_status status);
/* For the status of a call that is local to the rank. False if it raised. */
bool py_job_check(const py_job *job, svx_status status);

/* errors.c */
bool py_add_exceptions(PyObject *module);
PyObject *py_exception_for(svx_status status);
svx_status py_status_for(PyObject *exception);
extern PyObject *py_error;

/* startup.c. Makes a context on mpi4py's `comm`, or for None on this process. False if it raised.
 */
bool py_context_create(PyObject *comm, svx_context **out);
void py_context_destroy(svx_context *ctx);
PyObject *py_mpi_version(PyObject *module, PyObject *unused);

/* properties.c. Their order is that of svx_property_at, with each tensor after its counterpart. */
PyObject *py_properties(PyObject *module, PyObject *unused);
const svx_property *py_property_at(size_t index);

/* The methods of a job, which sparvox/_native.pyi describes. */
typedef PyObject *py_method(py_job *job, PyObject *args);
py_method py_enter, py_exit, py_share, py_use, py_place, py_gpu, py_describe;
py_method py_make_grid, py_add_field, py_checksum;
py_method py_owned, py_points, py_read, py_write, py_get, py_set;
py_method py_set_outside, py_sample_axes, py_check_memory;
py_method py_begin, py_solve, py_run;
PyObject *py_list_warnings(svx_warnings warnings);
py_method py_begin_transient, py_suggest_step, py_step, py_state, py_warnings, py_find_flux;
py_method py_load_checkpoint, py_open_image, py_read_image;

static inline PyObject *py_none_if(bool ok)
{
    return ok ? Py_NewRef(Py_None) : NULL;
}

/* Its name in NumPy. */
const char *py_dtype(svx_type type);
size_t py_item_bytes(svx_type type);

#endif
