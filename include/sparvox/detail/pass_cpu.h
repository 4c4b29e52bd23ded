/* The OpenMP loop around a kernel's body, and the kernel's description. Not part of the API. */
#ifndef SVX_DETAIL_PASS_CPU_H
#define SVX_DETAIL_PASS_CPU_H

#include <sparvox/detail/signature.h>

typedef struct svx_batch {
    uint32_t first, count;
    uint32_t beside[2 * SVX_LINES * SVX_BATCH_ROWS];
    double sum[SVX_TALLY_SUMS][SVX_BATCH_ROWS], most[SVX_BATCH_ROWS], most_negated[SVX_BATCH_ROWS];
} svx_batch;

/* These are loops of their own, since they would keep that of the body from being vectorised. */
SVX_API void svx_batch_follow(const svx_links_view *links, int reach, svx_batch *batch);
SVX_API void svx_batch_add_up(const svx_batch *batch, svx_tally *tally);

#ifdef SVX_KERNELS_HAVE_CUDA
#define SVX_CUDA_TWIN(name) svx_##name##_pass_cuda
#else
#define SVX_CUDA_TWIN(name) NULL
#endif

#define SVX_EMIT_KERNEL(name, reach, ...)                                                               \
    _Static_assert(SVX_IS_REACH(reach), "a star reaches up to 4 voxels, and a box up to 2");            \
    SVX_FN void svx_##name##_rows(const svx_pass *pass, svx_##name##_bound a, svx_batch *batch,         \
                                  bool totals)                                                          \
    {                                                                                                   \
        size_t first = batch->first, count = batch->count;                                              \
        SVX_INDEPENDENT for (size_t k = 0; k < count; k++)                                              \
        {                                                                                               \
            svx_voxel v = svx_voxel_at(pass, reach, first + k);                                         \
            v.beside = batch->beside + k;                                                               \
            svx_##name##_body(&v, a);                                                                   \
            svx_voxel_finish(&v);                                                                       \
            if (!totals) continue;                                                                      \
            SVX_UNROLL for (int sum = 0; sum < SVX_TALLY_SUMS; sum++) batch->sum[sum][k] =              \
                v.totals.sum[sum];                                                                      \
            batch->most[k] = v.totals.most;                                                             \
            batch->most_negated[k] = v.totals.most_negated;                                             \
        }                                                                                               \
    }                                                                                                   \
    static void svx_##name##_batch(const svx_pass *shared, const void *arguments, uint32_t number)      \
    {                                                                                                   \
        const svx_pass pass = *shared;                                                                  \
        svx_##name##_bound a;                                                                           \
        memcpy(&a, arguments, sizeof a);                                                                \
        svx_batch batch;                                                                                \
        batch.first = number * SVX_BATCH_ROWS;                                                          \
        batch.count = (uint32_t)svx_min_size(SVX_BATCH_ROWS, pass.links.rows - batch.first);            \
        svx_batch_follow(&shared->links, reach, &batch);                                                \
        if (!pass.tallies) {                                                                            \
            svx_##name##_rows(&pass, a, &batch, false);                                                 \
            return;                                                                                     \
        }                                                                                               \
        svx_##name##_rows(&pass, a, &batch, true);                                                      \
        svx_batch_add_up(&batch, pass.tallies + number % SVX_TALLIES);                                  \
    }                                                                                                   \
    static void svx_##name##_pass_cpu(const svx_pass *pass, const void *arguments)                      \
    {                                                                                                   \
        SVX_PRAGMA(omp parallel for schedule(static) num_threads(pass->threads) if (pass->batches > 4)) \
        for (uint32_t k = 0; k < pass->batches; k++)                                                    \
            svx_##name##_batch(pass, arguments, pass->order ? pass->order[k] : k);                      \
    }                                                                                                   \
    const svx_kernel svx_##name##_kernel = {SVX_KERNEL_LAYOUT,                                          \
                                            #name,                                                      \
                                            reach,                                                      \
                                            sizeof(svx_##name##_given),                                 \
                                            {SVX_EACH(SVX_GROUP, name, __VA_ARGS__)},                   \
                                            svx_##name##_pass_cpu,                                      \
                                            SVX_CUDA_TWIN(name)};

#endif
