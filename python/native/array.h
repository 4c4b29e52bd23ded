/* The memory of a contiguous array. It crosses as a plain buffer or as a DLPack capsule, so that no
 * array library is needed to build. */
#ifndef SVX_PYTHON_ARRAY_H
#define SVX_PYTHON_ARRAY_H

#include <Python.h>
#include <stdbool.h>

typedef struct py_array {
    void *data; /* a capsule's may be on a GPU */
    size_t bytes;
    Py_buffer buffer;
} py_array;

/* Converters to a py_array for PyArg_ParseTuple's "O&". A capsule is borrowed and not consumed. */
int py_array_to_read(PyObject *object, void *array);
int py_array_to_write(PyObject *object, void *array);
void py_array_release(py_array *array);
/* False if it raised. */
bool py_array_holds(const py_array *array, size_t count, size_t item_bytes);

#endif
