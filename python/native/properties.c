/* The library's descriptions of its properties, as dicts. */
#include "python/native/job.h"

const svx_property *py_property_at(size_t index)
{
    for (size_t i = 0; svx_property_at(i); i++)
        for (const svx_property *property = svx_property_at(i); property;
             property = property->periodic)
            if (index-- == 0) return property;
    return NULL;
}

/* Takes over `item`, which is NULL if making it has raised. */
static void append(PyObject **list, PyObject *item)
{
    if (!item || PyList_Append(*list, item) != 0) Py_CLEAR(*list);
    Py_XDECREF(item);
}

static PyObject *describe_columns(const svx_column *columns)
{
    PyObject *list = PyList_New(0);
    for (const svx_column *c = columns; list && c->key; c++)
        append(&list, Py_BuildValue("ssNNNN", c->key, c->meaning,
                                    PyBool_FromLong(c->traits & SVX_COLUMN_COUNT),
                                    PyBool_FromLong(c->traits & SVX_COLUMN_IN_METRES),
                                    PyBool_FromLong(c->traits & SVX_COLUMN_MAIN),
                                    PyBool_FromLong(c->traits & SVX_COLUMN_SMOOTH)));
    return list;
}

static PyObject *describe_tables(const svx_table *tables)
{
    PyObject *list = PyList_New(0);
    for (const svx_table *t = tables; list && t && t->key; t++)
        append(&list, Py_BuildValue("ss", t->key, t->meaning));
    return list;
}

static PyObject *describe(const svx_property *p)
{
    // clang-format off
    return Py_BuildValue("{ss ss ss sz sz sN sn sz sz sd sN sN sN sN sN}",
        "name", p->name,
        "title", p->title,
        "summary", p->summary,
        "method", p->method,
        "caveat", p->caveat,
        "columns", describe_columns(p->columns),
        "history_column", (Py_ssize_t)p->history_column,
        "scalar", p->scalar,
        "vector", p->vector,
        "tolerance", p->tolerance,
        "takes_materials", PyBool_FromLong(p->takes_materials),
        "has_one_result", PyBool_FromLong(p->has_one_result),
        "has_face", PyBool_FromLong(p->settings & (SVX_TAKES_FLUIDS | SVX_TAKES_ELECTRODE)),
        "tables", describe_tables(p->tables),
        "is_tensor", PyBool_FromLong(p->is_tensor));
    // clang-format on
}

PyObject *py_properties(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && py_property_at(i); i++) append(&list, describe(py_property_at(i)));
    return list;
}
