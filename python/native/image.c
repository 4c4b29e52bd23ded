/* An image file, through the library's readers. */
#include "python/native/job.h"

static PyObject *describe(const svx_image *image, svx_warnings of_edges)
{
    const svx_image_header *h = svx_image_describe(image);
    svx_domain domain = svx_image_domain(image, &(svx_selection){0});
    // clang-format off
    return Py_BuildValue("{s(LLL) ss ss si sN sN ss ss sN s(ddd) s(ddd)}",
        "shape", (long long)h->shape[0], (long long)h->shape[1], (long long)h->shape[2],
        "format", h->format,
        "dtype", h->dtype,
        "channels", h->channels,
        "dataset", PyUnicode_DecodeFSDefault(h->dataset),
        "remark", PyUnicode_DecodeFSDefault(h->remark),
        "axes", h->axes,
        "loss", h->loss,
        "edge_warnings", py_list_warnings(of_edges),
        "spacing", h->spacing[0], h->spacing[1], h->spacing[2],
        "proportions", domain.spacing[0], domain.spacing[1], domain.spacing[2]);
    // clang-format on
}

PyObject *py_open_image(py_job *job, PyObject *args)
{
    const char *path = NULL;
    long long shape[3], offset = 0;
    int big_endian = 0, colours = 0;
    svx_image_options options = {0};
    if (!PyArg_ParseTuple(args, "y(LLL)zLpzip", &path, &shape[0], &shape[1], &shape[2],
                          &options.dtype, &offset, &big_endian, &options.dataset, &options.channel,
                          &colours))
        return NULL;
    for (int axis = 0; axis < 3; axis++) options.shape[axis] = shape[axis];
    options.offset = offset;
    options.big_endian = big_endian;
    options.has_channel = options.channel >= 0;
    options.colours = colours;
    svx_image_close(job->image);
    job->image = NULL;
    if (!PY_RUN(job, svx_image_open(job->ctx, path, &options, &job->image))) return NULL;
    svx_selection one_voxel = {.end = {1, 1, 1}}; /* leaves only the warnings about its edges */
    svx_warnings of_edges;
    if (!PY_RUN(job, svx_image_warnings(job->image, &one_voxel, &of_edges))) return NULL;
    return describe(job->image, of_edges);
}

PyObject *py_read_image(py_job *job, PyObject *args)
{
    long long begin = 0, end = 0;
    Py_buffer values;
    if (!PyArg_ParseTuple(args, "(LL)w*", &begin, &end, &values)) return NULL;
    const int64_t *shape = svx_image_describe(job->image)->shape;
    svx_box slab = {.begin = {begin}, .end = {end, shape[SVX_Y], shape[SVX_X]}};
    PyThreadState *thread = PyEval_SaveThread();
    svx_status status = svx_image_read(job->image, slab, values.buf);
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&values);
    return py_none_if(py_job_check(job, status));
}
