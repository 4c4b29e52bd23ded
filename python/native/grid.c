/* A job's grid and its fields. */
#include "python/native/array.h"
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

PyObject *py_make_grid(py_job *job, PyObject *args)
{
    Py_ssize_t shape[3], begin = 0, end = 0, phases = 0;
    int periodic = 0, is_unitless = 0;
    py_array labels;
    svx_domain domain = {0};
    if (!PyArg_ParseTuple(args, "(nnn)(ddd)pp(nn)nO&", &shape[SVX_Z], &shape[SVX_Y], &shape[SVX_X],
                          &domain.spacing[SVX_Z], &domain.spacing[SVX_Y], &domain.spacing[SVX_X],
                          &is_unitless, &periodic, &begin, &end, &phases, py_array_to_read,
                          &labels))
        return NULL;
    for (int axis = 0; axis < 3; axis++) {
        domain.shape[axis] = shape[axis];
        domain.periodic[axis] = periodic;
    }
    domain.is_unitless = is_unitless;
    svx_box slab = {.begin = {begin}, .end = {end, shape[SVX_Y], shape[SVX_X]}};
    bool ok = py_array_holds(&labels, (size_t)((end - begin) * shape[SVX_Y] * shape[SVX_X]), 1) &&
              PY_RUN(job, svx_grid_from_array(job->ctx, &domain, slab, (size_t)phases, labels.data,
                                              &job->grid));
    py_array_release(&labels);
    return py_none_if(ok);
}

PyObject *py_set_outside(py_job *job, PyObject *args)
{
    Py_ssize_t begin = 0, end = 0;
    py_array labels;
    if (!PyArg_ParseTuple(args, "(nn)O&", &begin, &end, py_array_to_read, &labels)) return NULL;
    const svx_domain *domain = svx_grid_domain(job->grid);
    svx_box slab = {.begin = {begin}, .end = {end, domain->shape[SVX_Y], domain->shape[SVX_X]}};
    svx_grid *outside = NULL;
    bool ok =
        py_array_holds(&labels, (size_t)((end - begin) * slab.end[SVX_Y] * slab.end[SVX_X]), 1) &&
        PY_RUN(job, svx_grid_from_array(job->ctx, domain, slab, 1, labels.data, &outside)) &&
        PY_RUN(job, svx_grid_set_outside(job->grid, outside));
    svx_grid_destroy(outside);
    py_array_release(&labels);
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

PyObject *py_owned(py_job *job, PyObject *args)
{
    (void)args;
    return PyLong_FromSize_t(svx_grid_owned(job->grid));
}

PyObject *py_points(py_job *job, PyObject *args)
{
    py_array points;
    size_t count = svx_grid_owned(job->grid);
    if (!PyArg_ParseTuple(args, "O&", py_array_to_write, &points)) return NULL;
    bool ok = py_array_holds(&points, count, sizeof(svx_point)) &&
              py_job_check(job, svx_grid_points(job->grid, count, points.data));
    py_array_release(&points);
    return py_none_if(ok);
}

static PyObject *copy_owned(py_job *job, PyObject *args, bool writes)
{
    svx_field *field = field_named(job, args);
    PyObject *name = NULL;
    py_array values;
    if (!field || !PyArg_ParseTuple(args, "OO&", &name, py_array_to_write, &values)) return NULL;
    bool ok =
        py_array_holds(&values, svx_grid_owned(job->grid), py_item_bytes(svx_field_type(field))) &&
        py_job_check(job, writes ? svx_field_write(field, values.data)
                                 : svx_field_read(field, values.data));
    py_array_release(&values);
    return py_none_if(ok);
}

PyObject *py_read(py_job *job, PyObject *args)
{
    return copy_owned(job, args, false);
}

PyObject *py_write(py_job *job, PyObject *args)
{
    return copy_owned(job, args, true);
}

static PyObject *move_values(py_job *job, PyObject *args, bool writes)
{
    svx_field *field = field_named(job, args);
    const char *name = NULL;
    py_array points, values;
    if (!field || !PyArg_ParseTuple(args, "sO&O&", &name, py_array_to_read, &points,
                                    py_array_to_write, &values))
        return NULL;
    size_t count = points.bytes / sizeof(svx_point);
    bool ok = py_array_holds(&values, count, py_item_bytes(svx_field_type(field))) &&
              PY_RUN(job, writes ? svx_field_set(field, count, points.data, values.data)
                                 : svx_field_get(field, count, points.data, values.data));
    py_array_release(&points);
    py_array_release(&values);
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
