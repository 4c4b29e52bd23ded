/* Lays rows of given lengths end to end, and lists those that are not empty. */
#include <inttypes.h>
#include <stdio.h>

#include <sparvox/scan.h>

enum { ROWS = 5 };

typedef struct table {
    uint32_t lengths[ROWS];
    uint8_t in_use[ROWS];
    uint64_t offsets[ROWS + 1];
    uint32_t used_rows[ROWS];
} table;

int main(void)
{
    svx_context *ctx;
    if (svx_context_create(&ctx) != SVX_OK) {
        fprintf(stderr, "%s\n", svx_context_message(NULL));
        return 1;
    }
    table host = {.lengths = {3, 0, 2, 0, 4}, .in_use = {1, 0, 1, 0, 1}}, *t = NULL;
    size_t used = 0;
    bool failed = svx_context_use(ctx, SVX_BACKEND_AUTO) ||
                  svx_malloc(ctx, sizeof *t, (void **)&t) || svx_copy(ctx, t, &host, sizeof *t) ||
                  svx_scan_offsets(ctx, ROWS, t->lengths, t->offsets) ||
                  svx_compact_indices(ctx, ROWS, t->in_use, t->used_rows, &used) ||
                  svx_copy(ctx, &host, t, sizeof *t);
    if (failed) {
        fprintf(stderr, "%s\n", svx_context_message(ctx));
    } else {
        printf("offsets:");
        for (size_t i = 0; i <= ROWS; i++) printf(" %" PRIu64, host.offsets[i]);
        printf("\nrows in use:");
        for (size_t i = 0; i < used; i++) printf(" %" PRIu32, host.used_rows[i]);
        printf("\n");
    }
    svx_free(ctx, t);
    svx_context_destroy(ctx);
    return failed;
}
