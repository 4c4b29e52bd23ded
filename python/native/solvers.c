/* A job's solvers. Each fills whichever of the fields "scalar", "z", "y" and "x" the grid has. */
#include "python/native/job.h"

static svx_field *scalar(const py_job *job)
{
    return svx_field_find(job->grid, "scalar");
}

static void find_vector(const py_job *job, svx_field *vector[3])
{
    static const char *const names[] = {[SVX_Z] = "z", [SVX_Y] = "y", [SVX_X] = "x"};
    for (int axis = 0; axis < 3; axis++) vector[axis] = svx_field_find(job->grid, names[axis]);
}

typedef struct per_phase {
    size_t count;
    double values[SVX_MAX_PHASES];
} per_phase;

/* A converter for "O&". */
static int parse_phases(PyObject *list, void *out)
{
    per_phase *phases = out;
    for (Py_ssize_t i = 0; i < PyList_Size(list) && i < SVX_MAX_PHASES; i++)
        phases->values[phases->count++] = PyFloat_AsDouble(PyList_GetItem(list, i));
    return !PyErr_Occurred();
}

static PyObject *list_of(size_t count, const double *first, size_t stride)
{
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *number = PyFloat_FromDouble(first[i * stride / sizeof *first]);
        if (!number || PyList_SetItem(list, (Py_ssize_t)i, number) != 0) Py_CLEAR(list);
    }
    return list;
}

PyObject *py_list_warnings(svx_warnings warnings)
{
    PyObject *list = PyList_New((Py_ssize_t)warnings.count);
    for (size_t i = 0; list && i < warnings.count; i++) {
        PyObject *text = PyUnicode_FromString(warnings.text[i]);
        if (!text || PyList_SetItem(list, (Py_ssize_t)i, text) != 0) Py_CLEAR(list);
    }
    return list;
}

#define MEMBERS(items, count, member) list_of((size_t)(count), &(items)->member, sizeof *(items))

// clang-format off
static PyObject *describe_profile(size_t layers, const svx_layer *profile, const char *field)
{
    if (!profile) return Py_NewRef(Py_None);
    return Py_BuildValue("{sN sN sN}",
        "volume_fraction", MEMBERS(profile, layers, volume_fraction),
        "percolating_fraction", MEMBERS(profile, layers, percolating_fraction),
        field, MEMBERS(profile, layers, mean));
}

static PyObject *describe_history(const svx_property *property, const svx_property_result *r)
{
    if (!r->history) return Py_NewRef(Py_None);
    return Py_BuildValue("{sN sN}",
        property->columns[property->history_column].key, MEMBERS(r->history, r->iterates, value),
        "error_estimate", MEMBERS(r->history, r->iterates, error_estimate));
}

static PyObject *describe_result(const svx_property *property, const svx_property_result *r)
{
#define ROW(row) list_of(3, row, sizeof(double))
    size_t columns = 0;
    while (property->columns[columns].key) columns++;
    return Py_BuildValue("{sN sN s{sd sd} sN sN sN s[NNN] s{s{sd sd} sN s[NNN]}}",
        "values", list_of(columns, r->values, sizeof *r->values),
        "warnings", py_list_warnings(r->warnings),
        "seconds", "setup", r->setup_seconds, "solve", r->solve_seconds,
        "history", describe_history(property, r),
        "profile", describe_profile(r->layers, r->profile, property->scalar),
        "principal_values", ROW(r->principal_values),
        "principal_axes", ROW(r->principal_axes[0]), ROW(r->principal_axes[1]),
                          ROW(r->principal_axes[2]),
        "smooth",
            "seconds", "setup", r->smooth_setup_seconds, "solve", r->smooth_solve_seconds,
            "principal_values", ROW(r->smooth_principal_values),
            "principal_axes", ROW(r->smooth_principal_axes[0]), ROW(r->smooth_principal_axes[1]),
                              ROW(r->smooth_principal_axes[2]));
}

PyObject *py_state(py_job *job, PyObject *args)
{
    (void)args;
    const svx_transient_state *s = &job->state;
    return Py_BuildValue("{sL sL sd sd sd sd sd sd sd sd}",
        "steps", (long long)s->steps,
        "iterations", (long long)s->iterations,
        "time", s->time,
        "mean", s->mean,
        "uptake", s->uptake,
        "inflow", s->inflow,
        "outflow", s->outflow,
        "decayed", s->decayed,
        "reacted", s->reacted,
        "mass_balance_error", s->mass_balance_error);
}
// clang-format on

PyObject *py_warnings(py_job *job, PyObject *args)
{
    (void)args;
    return py_list_warnings(svx_transient_warnings(job->transient, &job->state));
}

/* A converter for "O&", from a property's number. None gives NULL. */
static int parse_property(PyObject *number, void *out)
{
    if (number == Py_None) return 1;
    const svx_property *property = py_property_at(PyLong_AsSize_t(number));
    if (!property) PyErr_Format(PyExc_SystemError, "there is no property %R", number);
    *(const svx_property **)out = property;
    return property != NULL;
}

/* A converter for "O&", from "voxel", "smooth" or None. */
static int parse_walls(PyObject *name, void *out)
{
    *(svx_walls *)out = name == Py_None                                        ? SVX_WALLS_DEFAULT
                        : PyUnicode_CompareWithASCIIString(name, "voxel") == 0 ? SVX_WALLS_VOXEL
                                                                               : SVX_WALLS_SMOOTH;
    return 1;
}

PyObject *py_check_memory(py_job *job, PyObject *args)
{
    per_phase d = {0};
    const svx_property *property = NULL;
    svx_walls walls = SVX_WALLS_DEFAULT;
    int axes = 0, fields = 0, has_vector = 0;
    if (!PyArg_ParseTuple(args, "O&iO&ipO&", parse_property, &property, &axes, parse_phases, &d,
                          &fields, &has_vector, parse_walls, &walls))
        return NULL;
    svx_job work = {property ? SVX_JOB_NONE : SVX_JOB_TRANSIENT,
                    (unsigned)axes,
                    d.values,
                    (size_t)fields * sizeof(double),
                    .finds_flux = has_vector,
                    .property = property,
                    .walls = walls};
    return py_none_if(PY_RUN(job, svx_job_check(&work, job->grid)));
}

PyObject *py_begin(py_job *job, PyObject *args)
{
    per_phase d = {0}, porosity = {0};
    svx_property_problem problem = {.diffusivity = d.values, .porosity = porosity.values};
    int in_metres = 0;
    if (!PyArg_ParseTuple(args, "O&O&O&O&p", parse_property, &job->property, parse_phases, &d,
                          parse_phases, &porosity, parse_walls, &problem.walls, &in_metres))
        return NULL;
    problem.phases = d.count;
    problem.in_metres = in_metres;
    return py_none_if(
        PY_RUN(job, svx_property_create(job->property, job->grid, &problem, &job->solver)));
}

PyObject *py_solve(py_job *job, PyObject *args)
{
    int axis = 0, profile = 0;
    double tolerance = 0;
    if (!PyArg_ParseTuple(args, "idp", &axis, &tolerance, &profile)) return NULL;
    svx_property_extras extras = {.profile = profile, .scalar = scalar(job)};
    find_vector(job, extras.vector);
    const svx_property_result *result = NULL;
    if (!PY_RUN(job, svx_property_solve(job->solver, (svx_axis)axis, tolerance, &extras, &result)))
        return NULL;
    return describe_result(job->property, result);
}

/* A converter for "O&": six values or None, by axis and then low before high. */
static int parse_faces(PyObject *list, void *out)
{
    svx_transient_problem *problem = out;
    for (int side = 0; side < 6 && !PyErr_Occurred(); side++) {
        PyObject *value = PyList_GetItem(list, side);
        if (value && value != Py_None)
            problem->faces[side / 2][side % 2] =
                (svx_face){.fixed = true, .value = PyFloat_AsDouble(value)};
    }
    return !PyErr_Occurred();
}

PyObject *py_begin_transient(py_job *job, PyObject *args)
{
    per_phase d = {0}, porosity = {0}, rate = {0};
    svx_transient_problem problem = {
        .diffusivity = d.values, .surface_rate = rate.values, .porosity = porosity.values};
    PyObject *constant = NULL;
    if (!PyArg_ParseTuple(args, "O&O&O&O&O&ddO", parse_phases, &d, parse_phases, &porosity,
                          parse_walls, &problem.walls, parse_phases, &rate, parse_faces, &problem,
                          &problem.decay, &problem.tolerance, &constant))
        return NULL;
    problem.phases = d.count;
    svx_quantity initial = {.field = scalar(job)};
    if (constant != Py_None) initial = (svx_quantity){.constant = PyFloat_AsDouble(constant)};
    return py_none_if(
        !PyErr_Occurred() &&
        PY_RUN(job, svx_transient_create(job->grid, &problem, &job->transient)) &&
        PY_RUN(job, svx_transient_start(job->transient, initial, scalar(job), &job->state)));
}

PyObject *py_suggest_step(py_job *job, PyObject *args)
{
    (void)args;
    double dt = 0, end = 0;
    svx_transient_suggest_step(job->transient, job->state.steps, &dt, &end);
    return Py_BuildValue("dd", dt, end);
}

PyObject *py_step(py_job *job, PyObject *args)
{
    double dt = 0, end = 0;
    bool ok = PyArg_ParseTuple(args, "dd", &dt, &end) &&
              PY_RUN(job, svx_transient_step(job->transient, dt, scalar(job), &job->state));
    if (ok) job->state.time = end;
    return py_none_if(ok);
}

PyObject *py_find_flux(py_job *job, PyObject *args)
{
    (void)args;
    svx_field *flux[3];
    find_vector(job, flux);
    return py_none_if(PY_RUN(job, svx_transient_flux(job->transient, scalar(job), flux)));
}
