#include "python/native/array.h"

/* The layout of DLPack's DLTensor, with which a capsule named "dltensor" begins. */
typedef struct dl_tensor {
    char *data;
    int32_t device_type, device_id, axes;
    uint8_t type_code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dl_tensor;

static bool from_capsule(PyObject *capsule, py_array *array)
{
    const dl_tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    if (!tensor) return false;
    if (tensor->axes != 1 || (tensor->strides && *tensor->shape > 1 && *tensor->strides != 1)) {
        PyErr_SetString(PyExc_SystemError, "a DLPack tensor is not flat and contiguous");
        return false;
    }
    array->data = tensor->data + tensor->byte_offset;
    array->bytes = (size_t)*tensor->shape * tensor->bits / 8;
    return true;
}

static int convert(PyObject *object, int flags, py_array *array)
{
    if (!object) { /* a later argument has failed */
        py_array_release(array);
        return 0;
    }
    *array = (py_array){0};
    if (PyCapsule_CheckExact(object)) return from_capsule(object, array);
    if (PyObject_GetBuffer(object, &array->buffer, flags) != 0) return 0;
    array->data = array->buffer.buf;
    array->bytes = (size_t)array->buffer.len;
    return Py_CLEANUP_SUPPORTED;
}

int py_array_to_read(PyObject *object, void *array)
{
    return convert(object, PyBUF_SIMPLE, array);
}

int py_array_to_write(PyObject *object, void *array)
{
    return convert(object, PyBUF_WRITABLE, array);
}

void py_array_release(py_array *array)
{
    PyBuffer_Release(&array->buffer);
}

bool py_array_holds(const py_array *array, size_t count, size_t item_bytes)
{
    if (array->bytes == count * item_bytes) return true;
    PyErr_Format(PyExc_SystemError, "%zu bytes are not %zu items of %zu", array->bytes, count,
                 item_bytes);
    return false;
}
