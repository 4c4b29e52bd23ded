/* Statuses as exceptions, and back. */
#include "python/native/job.h"

PyObject *py_error;
static PyObject *input_error, *convergence_error, *device_error;

static PyObject *add_exception(PyObject *module, const char *name, PyObject *bases, const char *doc)
{
    PyObject *type = bases ? PyErr_NewExceptionWithDoc(name, doc, bases, NULL) : NULL;
    return type && PyModule_AddType(module, (PyTypeObject *)type) == 0 ? type : NULL;
}

bool py_add_exceptions(PyObject *module)
{
    py_error = add_exception(module, "sparvox.Error", PyExc_Exception,
                             "The base of Sparvox's own exceptions.");
    if (!py_error) return false;
    PyObject *bases = PyTuple_Pack(2, py_error, PyExc_ValueError);
    input_error = add_exception(module, "sparvox.InputError", bases,
                                "An array, a file or an option is not what the call needs.");
    Py_XDECREF(bases);
    if (!input_error) return false;
    convergence_error = add_exception(module, "sparvox.ConvergenceError", py_error,
                                      "A solver did not reach its tolerance.");
    if (!convergence_error) return false;
    device_error = add_exception(module, "sparvox.DeviceError", py_error,
                                 "There is no usable GPU, or it reported a fault.");
    return device_error;
}

PyObject *py_exception_for(svx_status status)
{
    switch (status) {
    case SVX_ERR_ARGUMENT:
    case SVX_ERR_INPUT:
    case SVX_ERR_LIMIT:
        return input_error;
    case SVX_ERR_MEMORY:
        return PyExc_MemoryError;
    case SVX_ERR_DEVICE:
        return device_error;
    case SVX_ERR_CONVERGENCE:
        return convergence_error;
    case SVX_ERR_INTERRUPTED:
        return PyExc_KeyboardInterrupt;
    default:
        return py_error;
    }
}

svx_status py_status_for(PyObject *exception)
{
    if (!PyErr_GivenExceptionMatches(exception, PyExc_Exception)) return SVX_ERR_INTERRUPTED;
    if (PyErr_GivenExceptionMatches(exception, PyExc_MemoryError)) return SVX_ERR_MEMORY;
    if (PyErr_GivenExceptionMatches(exception, device_error)) return SVX_ERR_DEVICE;
    return SVX_ERR_INPUT; /* what else can fail in Python is reading the caller's arguments */
}
