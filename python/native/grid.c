/* A job's grid and its fields. Arrays cross as plain buffers, so that no NumPy is needed to build.
 */
#include "python/native/job.h"

_Static_assert(sizeof(svx_point) == 3 * sizeof(int32_t) && offsetof(svx_point, z) == 0 &&
                   offsetof(svx_point, x) == 2 * sizeof(int32_t),
               "the package takes points for rows of three int32");

static const struct {
    const char *dtype;
    size_t bytes;
} types[] = {[SVX_U8] = {"uint8", 1},   [SVX_I32] = {"int32", 4},  [SVX_U32] = {"uint32", 4},
             [SVX_I64] = {"int64", 8},  [SVX_U64] = {"uint64", 8}, [SVX_F32] = {"float32", 4},
             [SVX_F64] = {"float64", 8}};

const char *py_dtype(svx_type type)
{
    return types[type].dtype;
}

size_t py_item_bytes(svx_type type)
{
    return types[type].bytes;
}

static bool holds(const Py_buffer *buffer, size_t count, size_t item_bytes)
{
    if ((size_t)buffer->len == count * item_bytes) return true;
    PyErr_Format(PyExc_SystemError, "%zd bytes are not %zu items of %zu", buffer->len, count,
                 item_bytes);
    return false;
}

PyObject *py_make_grid(py_job *job, PyObject *args)
{
    Py_ssize_t shape[3], begin = 0, end = 0, phases = 0;
    int periodic = 0, is_unitless = 0;
    Py_buffer labels;
    svx_domain domain = {0};
    if (!PyArg_ParseTuple(args, "(nnn)(ddd)pp(nn)ny*", &shape[SVX_Z], &shape[SVX_Y], &shape[SVX_X],
                          &domain.spacing[SVX_Z], &domain.spacing[SVX_Y], &domain.spacing[SVX_X],
                          &is_unitless, &periodic, &begin, &end, &phases, &labels))
        return NULL;
    for (int axis = 0; axis < 3; axis++) {
        domain.shape[axis] = shape[axis];
        domain.periodic[axis] = periodic;
    }
    domain.is_unitless = is_unitless;
    svx_box slab = {.begin = {begin}, .end = {end, shape[SVX_Y], shape[SVX_X]}};
    bool ok = holds(&labels, (size_t)((end - begin) * shape[SVX_Y] * shape[SVX_X]), 1) &&
              PY_RUN(job, svx_grid_from_array(job->ctx, &domain, slab, (size_t)phases, labels.buf,
                                              &job->grid));
    PyBuffer_Release(&labels);
    return py_none_if(ok);
}

PyObject *py_set_outside(py_job *job, PyObject *args)
{
    Py_ssize_t begin = 0, end = 0;
    Py_buffer labels;
    if (!PyArg_ParseTuple(args, "(nn)y*", &begin, &end, &labels)) return NULL;
    const svx_domain *domain = svx_grid_domain(job->grid);
    svx_box slab = {.begin = {begin}, .end = {end, domain->shape[SVX_Y], domain->shape[SVX_X]}};
    svx_grid *outside = NULL;
    bool ok = holds(&labels, (size_t)((end - begin) * slab.end[SVX_Y] * slab.end[SVX_X]), 1) &&
              PY_RUN(job, svx_grid_from_array(job->ctx, domain, slab, 1, labels.buf, &outside)) &&
              PY_RUN(job, svx_grid_set_outside(job->grid, outside));
    svx_grid_destroy(outside);
    PyBuffer_Release(&labels);
    return py_none_if(ok);
}

PyObject *py_sample_axes(py_job *job, PyObject *args)
{
    (void)args;
    return PyLong_FromUnsignedLong(svx_grid_sample_axes(job->grid));
}

PyObject *py_add_field(py_job *job, PyObject *args)
{
    const char *name = NULL;
    svx_field *field = NULL;
    return py_none_if(PyArg_ParseTuple(args, "s", &name) &&
                      PY_RUN(job, svx_field_create(job->grid, name, SVX_F64, NAN, &field)));
}

static svx_field *field_named(const py_job *job, PyObject *args)
{
    PyObject *name = PyTuple_GetItem(args, 0), *bytes = NULL;
    if (!name || !PyUnicode_FSConverter(name, (void *)&bytes)) return NULL;
    svx_field *field = svx_field_find(job->grid, PyBytes_AsString(bytes));
    Py_DECREF(bytes);
    if (!field) PyErr_Format(py_error, "the grid has no field %R", name);
    return field;
}

static PyObject *new_buffer(size_t count, size_t item_bytes, void **memory)
{
    PyObject *buffer = PyByteArray_FromStringAndSize(NULL, 0);
    if (buffer && PyByteArray_Resize(buffer, (Py_ssize_t)(count * item_bytes)) != 0)
        Py_CLEAR(buffer);
    *memory = buffer ? PyByteArray_AsString(buffer) : NULL;
    return buffer;
}

PyObject *py_points(py_job *job, PyObject *args)
{
    (void)args;
    void *points = NULL;
    size_t count = svx_grid_owned(job->grid);
    PyObject *buffer = new_buffer(count, sizeof(svx_point), &points);
    if (buffer && !py_job_check(job, svx_grid_points(job->grid, count, points))) Py_CLEAR(buffer);
    return buffer;
}

PyObject *py_read(py_job *job, PyObject *args)
{
    const svx_field *field = field_named(job, args);
    if (!field) return NULL;
    void *values = NULL;
    PyObject *buffer =
        new_buffer(svx_grid_owned(job->grid), py_item_bytes(svx_field_type(field)), &values);
    if (buffer && !py_job_check(job, svx_field_read(field, values))) Py_CLEAR(buffer);
    return buffer;
}

static PyObject *move_values(py_job *job, PyObject *args, bool writes)
{
    svx_field *field = field_named(job, args);
    const char *name = NULL;
    Py_buffer points, values;
    if (!field || !PyArg_ParseTuple(args, "sy*w*", &name, &points, &values)) return NULL;
    size_t count = (size_t)points.len / sizeof(svx_point);
    bool ok = holds(&values, count, py_item_bytes(svx_field_type(field))) &&
              PY_RUN(job, writes ? svx_field_set(field, count, points.buf, values.buf)
                                 : svx_field_get(field, count, points.buf, values.buf));
    PyBuffer_Release(&points);
    PyBuffer_Release(&values);
    return py_none_if(ok);
}

PyObject *py_get(py_job *job, PyObject *args)
{
    return move_values(job, args, false);
}

PyObject *py_set(py_job *job, PyObject *args)
{
    return move_values(job, args, true);
}

PyObject *py_checksum(py_job *job, PyObject *args)
{
    const svx_field *field = field_named(job, args);
    uint64_t checksum = 0;
    if (!field || !PY_RUN(job, svx_field_checksum(field, &checksum))) return NULL;
    return PyLong_FromUnsignedLongLong(checksum);
}
