/* Finds the samples that best fit a description. */
#include <inttypes.h>
#include <stdio.h>

#include <sparvox/match_counter.h>

enum { POROSITY, GRAIN_SIZE, SAMPLES = 4, POSTINGS = 2 * SAMPLES, K = 3 };

typedef struct columns {
    uint32_t objects[POSTINGS], attributes[POSTINGS], values[POSTINGS];
} columns;

int main(void)
{
    const uint32_t samples[SAMPLES][2] = {{20, 90}, {8, 300}, {23, 210}, {19, 600}};
    columns host, *c = NULL;
    for (uint32_t i = 0; i < POSTINGS; i++) {
        host.objects[i] = i / 2;
        host.attributes[i] = i % 2;
        host.values[i] = samples[i / 2][i % 2];
    }
    svx_match_range wanted[] = {{POROSITY, .low = 18, .high = 25, .weight = 2},
                                {GRAIN_SIZE, .low = 150, .high = 400, .weight = 1}};
    svx_match_query query = {.k = K, .range_count = 2, .ranges = wanted};
    svx_match best[K];

    svx_context *ctx;
    svx_match_counter *counter = NULL;
    if (svx_context_create(&ctx) != SVX_OK) {
        fprintf(stderr, "%s\n", svx_context_message(NULL));
        return 1;
    }
    bool failed = svx_context_use(ctx, SVX_BACKEND_AUTO) ||
                  svx_malloc(ctx, sizeof *c, (void **)&c) || svx_copy(ctx, c, &host, sizeof *c) ||
                  svx_match_counter_create(
                      ctx, SAMPLES, (svx_postings){POSTINGS, c->objects, c->attributes, c->values},
                      &counter) ||
                  svx_match_counter_top(counter, 1, &query, best);
    if (failed) fprintf(stderr, "%s\n", svx_context_message(ctx));
    for (size_t i = 0; i < K && !failed; i++)
        printf("sample %" PRId64 " scores %" PRIu64 "\n", best[i].object, best[i].count);
    svx_match_counter_destroy(counter);
    svx_free(ctx, c);
    svx_context_destroy(ctx);
    return failed;
}
