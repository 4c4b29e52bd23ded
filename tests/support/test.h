/* The harness that runs one test body on either back end. A test's `*state` is the context. */
#ifndef SVX_TESTS_TEST_H
#define SVX_TESTS_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <sparvox/core.h>

SVX_BEGIN_DECLS

#include <cmocka.h>

enum { TEST_SKIPPED = 77 }; /* the exit code that CTest shows as skipped */

/* Ends a test. Unless another one fails, the whole program counts as skipped. */
void test_skip(void);

/* Usage: test_x cpu|cuda [PATTERN]. Returns TEST_SKIPPED for cuda without a GPU. */
int test_main(int argc, char **argv, const struct CMUnitTest *tests, size_t count);
#define TEST_MAIN(...)                                                                             \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return test_main(argc, argv, tests, sizeof tests / sizeof *tests);                         \
    }
#define TEST(function) cmocka_unit_test_teardown(function, test_free_all)

/* The memory that these return lasts until the test ends, or calls test_free_all. */
void *test_host(size_t bytes);                      /* cleared */
void *test_backend(svx_context *ctx, size_t bytes); /* filled with junk */
void *test_upload(svx_context *ctx, const void *host, size_t bytes);
void *test_download(svx_context *ctx, const void *backend, size_t bytes);
int test_free_all(void **state);

/* For long lists of cases under a slow tool: with SPARVOX_THIN=N, false for only one call in N. */
bool test_thinned_out(void);

/* SplitMix64: the same numbers on every machine. */
uint64_t test_random(uint64_t *seed);
double test_uniform(uint64_t *seed); /* in [0, 1) */

void test_check_status(svx_context *ctx, svx_status got, svx_status want, const char *file,
                       int line);
void test_check_close(double got, double want, double tolerance, const char *file, int line);
#define assert_status(ctx, call, want) test_check_status(ctx, call, want, __FILE__, __LINE__)
#define assert_ok(ctx, call) assert_status(ctx, call, SVX_OK)
/* Within a relative `tolerance`; NaN never is. */
#define assert_close(got, want, tolerance)                                                         \
    test_check_close(got, want, tolerance, __FILE__, __LINE__)

SVX_END_DECLS
#endif
