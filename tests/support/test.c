#include "support/test.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct borrowed {
    struct borrowed *older;
    void *host, *backend;
} borrowed;

static borrowed *newest;
static svx_context *context;
static bool skipped;

static borrowed *borrow(size_t host_bytes)
{
    borrowed *record = malloc(sizeof *record);
    void *host = calloc(1, host_bytes + 1);
    if (!record || !host) abort();
    *record = (borrowed){newest, host, NULL};
    return newest = record;
}

void *test_host(size_t bytes)
{
    return borrow(bytes)->host;
}

void *test_upload(svx_context *ctx, const void *host, size_t bytes)
{
    borrowed *record = borrow(0);
    assert_ok(ctx, svx_malloc(ctx, bytes, &record->backend));
    assert_ok(ctx, svx_copy(ctx, record->backend, host, bytes));
    return record->backend;
}

void *test_backend(svx_context *ctx, size_t bytes)
{
    return test_upload(ctx, memset(test_host(bytes), 0xa5, bytes), bytes);
}

void *test_download(svx_context *ctx, const void *backend, size_t bytes)
{
    void *host = test_host(bytes);
    assert_ok(ctx, svx_copy(ctx, host, backend, bytes));
    return host;
}

int test_free_all(void **state)
{
    while (newest) {
        borrowed *record = newest;
        newest = record->older;
        svx_free(*state, record->backend);
        free(record->host);
        free(record);
    }
    return 0;
}

bool test_thinned_out(void)
{
    static unsigned long calls;
    const char *setting = getenv("SPARVOX_THIN");
    unsigned long stride = setting ? strtoul(setting, NULL, 10) : 0;
    return stride > 0 && calls++ % stride != 0;
}

uint64_t test_random(uint64_t *seed)
{
    uint64_t bits = *seed += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

double test_uniform(uint64_t *seed)
{
    return (double)(test_random(seed) >> 11) * 0x1p-53;
}

void test_check_status(svx_context *ctx, svx_status got, svx_status want, const char *file,
                       int line)
{
    if (got == want) return;
    print_error("status %d, not %d: %s\n", got, want, svx_context_message(ctx));
    _fail(file, line);
}

void test_check_close(double got, double want, double tolerance, const char *file, int line)
{
    if (fabs(got - want) <= tolerance * fabs(want)) return;
    print_error("%.17g is not within %g of %.17g\n", got, tolerance, want);
    _fail(file, line);
}

void test_skip(void)
{
    skipped = true;
    skip();
}

static int lend_context(void **state)
{
    *state = context;
    return 0;
}

int test_main(int argc, char **argv, const struct CMUnitTest *tests, size_t count)
{
    if (argc < 2 || (strcmp(argv[1], "cpu") != 0 && strcmp(argv[1], "cuda") != 0)) {
        fprintf(stderr, "usage: %s cpu|cuda [PATTERN]\n", argv[0]);
        return 2;
    }
    if (svx_context_create(&context) != SVX_OK) return 1;
    bool on_gpu = strcmp(argv[1], "cuda") == 0;
    if (svx_context_use(context, on_gpu ? SVX_BACKEND_CUDA : SVX_BACKEND_CPU) != SVX_OK) {
        printf("skipped: %s\n", svx_context_message(context));
        svx_context_destroy(context);
        return TEST_SKIPPED;
    }
    /* A rank that went on to the next test after a failure would leave the others waiting. */
    if (svx_context_ranks(context) > 1) setenv("CMOCKA_TEST_ABORT", "1", 1);
    if (svx_context_rank(context) > 0 && !freopen("/dev/null", "w", stdout)) return 1;
    if (argc > 2) cmocka_set_test_filter(argv[2]);
    int failures = _cmocka_run_group_tests(argv[1], tests, count, lend_context, NULL);
    svx_context_destroy(context);
    if (failures != 0) return 1;
    return skipped ? TEST_SKIPPED : 0;
}
