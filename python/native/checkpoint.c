/* Loading a job's grid from a checkpoint. */
#include "python/native/job.h"

static PyObject *describe_field(const svx_checkpoint_contents *contents, size_t i)
{
    const svx_checkpoint_field *field = &contents->fields[i];
    return Py_BuildValue("Nsd", PyUnicode_DecodeFSDefault(field->name), py_dtype(field->type),
                         field->background);
}

static PyObject *describe_attribute(const svx_checkpoint_contents *contents, size_t i)
{
    const svx_attribute *a = &contents->attributes[i];
    PyObject *name = PyUnicode_DecodeFSDefault(a->name);
    if (a->kind == SVX_TEXT_SETTING) return Py_BuildValue("Nzy", name, NULL, a->values);
    return Py_BuildValue("Nsy#", name, py_dtype(a->type), a->count ? a->values : "",
                         (Py_ssize_t)(a->count * py_item_bytes(a->type)));
}

static PyObject *list_each(const svx_checkpoint_contents *contents, size_t count,
                           PyObject *describe(const svx_checkpoint_contents *, size_t))
{
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = describe(contents, i);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) != 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *describe_contents(const svx_checkpoint_contents *c, const svx_grid *grid)
{
    const svx_domain *d = svx_grid_domain(grid);
    // clang-format off
    return Py_BuildValue("{sL s{sN sL} s(LLL) s(NNN) s(ddd) sN sL sN sN}",
        "format_version", (long long)c->version,
        "saved_by", "version", PyUnicode_DecodeFSDefault(c->writer), "ranks", (long long)c->ranks,
        "shape", (long long)d->shape[0], (long long)d->shape[1], (long long)d->shape[2],
        "periodic", PyBool_FromLong(d->periodic[0]), PyBool_FromLong(d->periodic[1]),
                    PyBool_FromLong(d->periodic[2]),
        "spacing", d->spacing[0], d->spacing[1], d->spacing[2],
        "unitless", PyBool_FromLong(d->is_unitless),
        "voxels", (long long)svx_grid_size(grid),
        "fields", list_each(c, c->field_count, describe_field),
        "attributes", list_each(c, c->attribute_count, describe_attribute));
    // clang-format on
}

/* The attributes are loaded along with the grid, as a running job may replace the file between. */
PyObject *py_load_checkpoint(py_job *job, PyObject *args)
{
    const char *path = NULL;
    svx_checkpoint_contents *c = NULL;
    bool ok = PyArg_ParseTuple(args, "y", &path) &&
              PY_RUN(job, svx_checkpoint_inspect(job->ctx, path, &c)) &&
              PY_RUN(job, svx_checkpoint_load(job->ctx, path, c->attribute_count, c->attributes,
                                              &job->grid));
    PyObject *description = ok ? describe_contents(c, job->grid) : NULL;
    svx_checkpoint_contents_destroy(c);
    return description;
}
