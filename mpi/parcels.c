#include "mpi/parcels.h"

#include <string.h>

svx_status svx_parcels_group(svx_arena *arena, size_t count, size_t item_bytes, const void *items,
                             uint32_t *places, svx_parcels *out)
{
    svx_context *ctx = arena->ctx;
    if (count > INT32_MAX)
        return svx_fail(ctx, SVX_ERR_LIMIT, "a rank sends at most %d items at once, not %zu",
                        INT32_MAX, count);
    char *grouped = svx_arena_take(arena, SVX_MEMORY_HOST, count, item_bytes);
    int64_t *firsts = SVX_NEW_HOST(arena, int64_t, (size_t)ctx->ranks + 2);
    SVX_TRY(arena->status);

    /* Counted two places up, so that filling the groups leaves their starts in place. */
    for (size_t i = 0; i < count; i++) firsts[places[i] + 2]++;
    for (int rank = 2; rank <= ctx->ranks; rank++) firsts[rank] += firsts[rank - 1];
    for (size_t i = 0; i < count; i++) {
        places[i] = (uint32_t)firsts[places[i] + 1]++;
        memcpy(grouped + places[i] * item_bytes, (const char *)items + i * item_bytes, item_bytes);
    }
    *out = (svx_parcels){grouped, item_bytes, firsts};
    return SVX_OK;
}
