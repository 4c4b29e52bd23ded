/* Recordings: CUDA graphs, with steps on the host between them. */
#include <cstdlib>

#include "kernels/backend/device/device_cuda.cuh"

/* A graph, which may be missing, and what the host does once it has launched that. */
struct svx_recorded_step {
    svx_recorded_step *next;
    cudaGraphExec_t graph;
    svx_host_fn *call;
    void *argument;
    size_t number;
};

/* Only while a recording is made. */
struct svx_recorder {
    svx_recorded_step **end;
    bool has_failed;
};

namespace
{

void begin_step(cudaStream_t stream)
{
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
}

void end_step(cudaStream_t stream, svx_recorder *recorder, svx_recorded_step step)
{
    cudaGraph_t graph = nullptr;
    size_t nodes = 0;
    auto *kept = static_cast<svx_recorded_step *>(malloc(sizeof step));
    bool is_whole =
        cudaStreamEndCapture(stream, &graph) == cudaSuccess && kept &&
        cudaGraphGetNodes(graph, nullptr, &nodes) == cudaSuccess &&
        (nodes == 0 || cudaGraphInstantiateWithFlags(&step.graph, graph, 0) == cudaSuccess);
    if (graph) cudaGraphDestroy(graph);
    recorder->has_failed |= !is_whole;
    if (!kept) return;
    *kept = step;
    *recorder->end = kept;
    recorder->end = &kept->next;
}

/* NULL on failure. Nothing runs meanwhile. */
svx_recorded_step *record(svx_context *ctx, void (*work)(void *), void *argument)
{
    svx_stream stream(ctx);
    svx_recorded_step *first = nullptr;
    svx_recorder recorder = {&first, false};
    ctx->cuda->recorder = &recorder;
    begin_step(stream);
    work(argument);
    end_step(stream, &recorder, {});
    ctx->cuda->recorder = nullptr;
    if (!recorder.has_failed) return first;
    svx_cuda_forget(ctx, first);
    return nullptr;
}

} // namespace

void svx_cuda_repeat(svx_context *ctx, void (*work)(void *), void *argument, void **recording)
{
    /* Timers synchronise, which a graph cannot. Within a recording, the work becomes part of it. */
    if (ctx->timers || ctx->cuda->recorder) return work(argument);
    if (!*recording) *recording = record(ctx, work, argument);
    if (!*recording) return work(argument); /* other ranks wait for its messages */
    svx_stream stream(ctx);
    for (auto *step = static_cast<svx_recorded_step *>(*recording); step; step = step->next) {
        if (step->graph) cudaGraphLaunch(step->graph, stream);
        if (step->call) step->call(step->argument, step->number);
    }
}

void svx_cuda_on_host(svx_context *ctx, svx_host_fn *call, void *argument, size_t number)
{
    if (!ctx->cuda->recorder) return call(argument, number);
    svx_stream stream(ctx);
    end_step(stream, ctx->cuda->recorder, {nullptr, nullptr, call, argument, number});
    begin_step(stream);
}

void svx_cuda_forget(svx_context *ctx, void *recording)
{
    svx_stream on_gpu(ctx);
    for (auto *next = static_cast<svx_recorded_step *>(recording);
         svx_recorded_step *step = next;) {
        next = step->next;
        if (step->graph) cudaGraphExecDestroy(step->graph);
        free(step);
    }
}
