#include "kernels/containers/hash/batch_shared.h"

enum { GRAIN = 4096 };

void svx_hash_insert_batch_cpu(svx_context *ctx, svx_insert_job job, svx_sums *sums)
{
    size_t n = job.batch.n, inserted = 0, refused = 0;
#pragma omp parallel for reduction(+ : inserted, refused) num_threads(ctx->threads) if (n > GRAIN)
    for (size_t i = 0; i < n; i++) {
        svx_claim claim = svx_insert_item(&job, i);
        inserted += claim.is_new;
        refused += !claim.slot;
    }
    *sums = svx_terms((double)inserted, 0, (double)refused);
}
