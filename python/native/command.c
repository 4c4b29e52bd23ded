/* Runs the command's own code on a job's context, and collects what it prints. */
#include "python/native/job.h"

#include <stdlib.h>
#include <string.h>

#include "cli/run.h"

/* The caller's array, behind a Python function that takes the three ranges of a box. */
typedef struct array_reader {
    py_job *job;
    PyObject *function;
} array_reader;

static bool copy_box(PyObject *function, svx_box box, void *values)
{
    PyObject *block =
        PyObject_CallFunction(function, "(LL)(LL)(LL)", (long long)box.begin[0],
                              (long long)box.end[0], (long long)box.begin[1], (long long)box.end[1],
                              (long long)box.begin[2], (long long)box.end[2]);
    Py_buffer view;
    bool ok = block && PyObject_GetBuffer(block, &view, PyBUF_C_CONTIGUOUS) == 0;
    Py_XDECREF(block);
    if (!ok) return false;
    ok = view.ndim == 3;
    for (int axis = 0; axis < 3 && ok; axis++)
        ok = view.shape[axis] == box.end[axis] - box.begin[axis];
    if (ok) memcpy(values, view.buf, (size_t)view.len);
    if (!ok)
        PyErr_SetString(py_exception_for(SVX_ERR_INPUT), "a part of image has the wrong shape");
    PyBuffer_Release(&view);
    return ok;
}

/* What Python raises stays set until the command returns, and ends it as Ctrl-C would. */
static svx_status read_box(void *user, svx_box box, void *values)
{
    const array_reader *reader = user;
    py_job *job = reader->job;
    PyEval_RestoreThread(job->thread);
    job->has_raised = PyErr_Occurred() || !copy_box(reader->function, box, values);
    job->thread = PyEval_SaveThread();
    return job->has_raised ? SVX_ERR_INTERRUPTED : SVX_OK;
}

static bool parse_array(PyObject *tuple, array_reader *reader, svx_image_array *array)
{
    long long shape[3];
    *array = (svx_image_array){.read = read_box, .user = reader};
    if (!PyArg_ParseTuple(tuple, "(LLL)sO", &shape[0], &shape[1], &shape[2], &array->dtype,
                          &reader->function))
        return false;
    for (int axis = 0; axis < 3; axis++) array->shape[axis] = shape[axis];
    return true;
}

static void free_words(char **words)
{
    for (char **word = words; word && *word; word++) free(*word);
    free((void *)words);
}

/* Copies, since the command may change them. NULL if it raised. */
static char **copy_words(PyObject *list)
{
    Py_ssize_t count = PyList_Size(list);
    char **words = (char **)calloc((size_t)count + 1, sizeof *words), *word = NULL;
    bool ok = words;
    for (Py_ssize_t i = 0; i < count && ok; i++) {
        ok = PyBytes_AsStringAndSize(PyList_GetItem(list, i), &word, NULL) == 0;
        if (ok) words[i] = strdup(word);
        ok = ok && words[i];
    }
    if (ok) return words;
    free_words(words);
    if (!PyErr_Occurred()) PyErr_NoMemory();
    return NULL;
}

static PyObject *exception_of(const cli_call *call, int exit_status)
{
    enum { BAD_USAGE = 2 };
    if (exit_status == 0) return Py_None;
    bool is_refused = exit_status == BAD_USAGE && call->status != SVX_ERR_DEVICE;
    return py_exception_for(is_refused ? SVX_ERR_INPUT : call->status);
}

static PyObject *run_and_collect(py_job *job, cli_call *call)
{
    char *out = NULL, *err = NULL;
    size_t out_bytes = 0, err_bytes = 0;
    call->out = open_memstream(&out, &out_bytes);
    call->err = open_memstream(&err, &err_bytes);
    if (!call->out || !call->err) PyErr_NoMemory();
    int exit_status = 0;
    if (call->out && call->err && py_job_begin(job)) {
        exit_status = cli_run(call);
        py_job_end(job, SVX_OK); /* the ranks compare their outcomes afterwards */
    }
    bool is_whole = call->out && fclose(call->out) == 0;
    is_whole &= call->err && fclose(call->err) == 0;
    PyObject *outcome = NULL;
    if (!PyErr_Occurred())
        outcome = is_whole ? Py_BuildValue("Oy#y#", exception_of(call, exit_status), out,
                                           (Py_ssize_t)out_bytes, err, (Py_ssize_t)err_bytes)
                           : PyErr_NoMemory();
    free(out);
    free(err);
    return outcome;
}

PyObject *py_run(py_job *job, PyObject *args)
{
    PyObject *list = NULL, *tuple = NULL;
    array_reader reader = {job, NULL};
    svx_image_array array;
    if (!PyArg_ParseTuple(args, "O!O", &PyList_Type, &list, &tuple) ||
        (tuple != Py_None && !parse_array(tuple, &reader, &array)))
        return NULL;
    cli_call call = {job->ctx, copy_words(list), .array = tuple != Py_None ? &array : NULL};
    PyObject *outcome = call.words ? run_and_collect(job, &call) : NULL;
    free_words(call.words);
    return outcome;
}
