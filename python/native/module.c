/* The module sparvox._native. */
#include "python/native/job.h"

static PyObject *new_job(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    PyObject *comm = NULL;
    if (!PyArg_ParseTuple(args, "O", &comm)) return NULL;
    PyObject *job = PyType_GenericAlloc(type, 0);
    if (job) ((py_job *)job)->comm = Py_NewRef(comm);
    return job;
}

static void free_job(PyObject *job)
{
    PyTypeObject *type = Py_TYPE(job);
    Py_DECREF(((py_job *)job)->comm);
    PyObject_Free(job);
    Py_DECREF((PyObject *)type);
}

// clang-format off
#define NAMED(name, function) {name, (PyCFunction)(function), METH_VARARGS, NULL}
#define METHOD(name) NAMED(#name, py_##name)
static PyMethodDef methods[] = {
    NAMED("__enter__", py_enter), NAMED("__exit__", py_exit),
    METHOD(share), METHOD(use), METHOD(place), METHOD(gpu), METHOD(describe),
    METHOD(make_grid), METHOD(check_memory), METHOD(add_field), METHOD(load_checkpoint),
    METHOD(open_image), METHOD(read_image), METHOD(set_outside), METHOD(sample_axes),
    METHOD(owned), METHOD(points), METHOD(read), METHOD(write), METHOD(get), METHOD(set),
    METHOD(checksum),
    METHOD(begin), METHOD(solve), METHOD(run),
    METHOD(begin_transient), METHOD(suggest_step), METHOD(step), METHOD(state), METHOD(warnings),
    METHOD(find_flux),
    {0}};
// clang-format on

static bool add_job_type(PyObject *module)
{
    static PyType_Slot slots[] = {{Py_tp_new, __extension__(void *) new_job},
                                  {Py_tp_dealloc, __extension__(void *) free_job},
                                  {Py_tp_methods, methods},
                                  {0}};
    static PyType_Spec spec = {"sparvox._native.Job", sizeof(py_job), .slots = slots};
    PyObject *type = PyType_FromSpec(&spec);
    bool ok = PyModule_AddObjectRef(module, "Job", type) == 0;
    Py_XDECREF(type);
    return ok;
}

static bool add_constants(PyObject *module)
{
    return PyModule_AddStringConstant(module, "VERSION", svx_version()) == 0 &&
           PyModule_AddIntConstant(module, "MAX_PHASES", SVX_MAX_PHASES) == 0 &&
           PyModule_AddIntConstant(module, "MAX_EDGE", SVX_MAX_EDGE) == 0 &&
           PyModule_AddIntConstant(module, "AUTO", SVX_BACKEND_AUTO) == 0 &&
           PyModule_AddIntConstant(module, "CPU", SVX_BACKEND_CPU) == 0 &&
           PyModule_AddIntConstant(module, "CUDA", SVX_BACKEND_CUDA) == 0;
}

static PyObject *metres_in(PyObject *module, PyObject *args)
{
    (void)module;
    const char *unit = NULL;
    return PyArg_ParseTuple(args, "s", &unit) ? PyFloat_FromDouble(svx_metres_in(unit)) : NULL;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyMethodDef functions[] = {{"mpi_version", py_mpi_version, METH_NOARGS, NULL},
                                      {"properties", py_properties, METH_NOARGS, NULL},
                                      {"metres_in", metres_in, METH_VARARGS, NULL},
                                      {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "sparvox._native", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && !(py_add_exceptions(module) && add_job_type(module) && add_constants(module)))
        Py_CLEAR(module);
    return module;
}
