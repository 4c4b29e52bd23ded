#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/file/hdf5_writer.h"
#include "io/file/output_file.h"
#include "support/folder.h"

enum { ROWS = 800001, COLUMNS = 3, BYTES = ROWS * COLUMNS * sizeof(int32_t), NOBODY = -1 };

typedef struct job {
    svx_context *ctx;
    int failing_rank;
} job;

/* The first rank writes one row, the last all the others, and the rest nothing. */
static svx_status write_table(svx_hdf5_writer *writer, void *user)
{
    const job *j = user;
    svx_context *ctx = j->ctx;
    int32_t *values = test_host(BYTES);
    for (int32_t i = 0; i < ROWS * COLUMNS; i++) values[i] = i;
    svx_hdf5_dataset table, empty;
    SVX_TRY(svx_hdf5_add_group(writer, "group"));
    SVX_TRY(svx_hdf5_add_dataset(writer, "group/table", SVX_I32, ROWS, COLUMNS, &table));
    if (ctx->rank == j->failing_rank) return svx_fail(ctx, SVX_ERR_MEMORY, "planted");
    if (ctx->rank == 0) SVX_TRY(svx_hdf5_write_rows(&table, 0, 1, values));
    if (ctx->rank == ctx->ranks - 1)
        SVX_TRY(svx_hdf5_write_rows(&table, 1, ROWS - 1, values + COLUMNS));
    SVX_TRY(svx_hdf5_add_dataset(writer, "empty", SVX_F64, 0, 1, &empty));
    SVX_TRY(svx_hdf5_write_rows(&empty, 0, 0, NULL));
    SVX_TRY(svx_hdf5_add_attribute(writer, "group/table", "pair", SVX_I64, 2, (int64_t[]){1, -7}));
    return svx_hdf5_add_text(writer, "group", "kind", "Table");
}

static svx_status write_file(svx_context *ctx, const char *path, int failing_rank,
                             svx_status (*verify)(const char *, void *))
{
    job j = {ctx, failing_rank};
    return svx_hdf5_write_file(ctx, path, (svx_hdf5_contents){BYTES, write_table, verify, &j});
}

static void writes_rows_and_attributes_from_any_ranks(void **state)
{
    svx_context *ctx = *state;
    const char *path = folder_path(ctx, "table: 1.h5");
    assert_ok(ctx, write_file(ctx, path, NOBODY, NULL));
    SVX_HDF5_ID(file, svx_hdf5_open(path));
    SVX_HDF5_ID(table, H5Dopen2(file, "group/table", H5P_DEFAULT));
    int32_t *values = test_host(BYTES);
    assert_true(H5Dread(table, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    for (int32_t i = 0; i < ROWS * COLUMNS; i++) assert_true(values[i] == i);

    int64_t numbers[2];
    SVX_HDF5_ID(pair, H5Aopen(table, "pair", H5P_DEFAULT));
    assert_true(H5Aread(pair, H5T_NATIVE_INT64, numbers) >= 0 && numbers[1] == -7);
    SVX_HDF5_ID(kind, H5Aopen_by_name(file, "group", "kind", H5P_DEFAULT, H5P_DEFAULT));
    assert_int_equal(H5Aget_storage_size(kind), strlen("Table"));
    struct stat about;
    assert_int_equal(stat(path, &about), 0);
    assert_in_range(about.st_size, BYTES, BYTES + 8192);
}

static svx_status reject_on_last_rank(const char *draft, void *user)
{
    svx_context *ctx = ((const job *)user)->ctx;
    SVX_HDF5_ID(file, svx_hdf5_open(draft));
    assert_true(file >= 0);
    return ctx->rank == ctx->ranks - 1 ? svx_fail(ctx, SVX_ERR_OUTPUT, "rejected") : SVX_OK;
}

static void keeps_the_older_file_after_any_failure(void **state)
{
    svx_context *ctx = *state;
    const char *path = folder_path(ctx, "kept.h5");
    folder_write(ctx, path, "older", 5);
    for (int rank = 0; rank < ctx->ranks; rank++)
        assert_status(ctx, write_file(ctx, path, rank, NULL), SVX_ERR_MEMORY);
    assert_status(ctx, write_file(ctx, path, NOBODY, reject_on_last_rank), SVX_ERR_OUTPUT);
    assert_status(ctx, write_file(ctx, folder_path(ctx, "no/folder.h5"), NOBODY, NULL),
                  SVX_ERR_OUTPUT);

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){BYTES / 2, usual.rlim_max});
    svx_status status = write_file(ctx, path, NOBODY, NULL);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(status, SVX_ERR_OUTPUT);
    assert_non_null(strstr(svx_context_message(ctx), "kept.h5: File too large"));

    assert_string_equal(folder_read(path, NULL), "older");
    assert_int_equal(folder_count(ctx, "*.partial*"), 0);
}

static void leave_a_draft(svx_context *ctx, const char *path)
{
    svx_output_file file;
    if (ctx->rank > 0) return;
    assert_ok(ctx, svx_output_file_begin_named(ctx, path, &file));
    close(file.descriptor);
}

static void removes_only_the_drafts_of_its_own_name(void **state)
{
    svx_context *ctx = *state;
    const char *own = folder_path(ctx, "a.h5"), *other = folder_path(ctx, "b.h5");
    leave_a_draft(ctx, own);
    leave_a_draft(ctx, other);
    assert_int_equal(folder_count(ctx, "*.partial*"), 2);
    assert_ok(ctx, write_file(ctx, own, NOBODY, NULL));
    assert_int_equal(folder_count(ctx, "*.partial*"), 1);
    assert_ok(ctx, write_file(ctx, other, NOBODY, NULL));
    assert_int_equal(folder_count(ctx, "*.partial*"), 0);
}

static void writes_under_a_long_path_with_a_colon(void **state)
{
    svx_context *ctx = *state;
    char name[512] = "";
    memset(name, 'f', 200);
    name[100] = ':';
    mkdir(folder_path(ctx, name), 0700);
    memset(name + 200, 'n', 255);
    name[200] = '/';
    assert_ok(ctx, write_file(ctx, folder_path(ctx, name), NOBODY, NULL));
    assert_int_equal(folder_count(ctx, "f*/*"), 1);
}

TEST_MAIN(TEST(writes_rows_and_attributes_from_any_ranks),
          TEST(keeps_the_older_file_after_any_failure),
          TEST(removes_only_the_drafts_of_its_own_name),
          TEST(writes_under_a_long_path_with_a_colon))
