#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hdf5.h>

#include "core/context.h"
#include "support/folder.h"
#include "support/ranks.h"
#include "tests/io/saved.h"

static void release(const hid_t *id)
{
    H5Idec_ref(*id);
}
#define SCOPED_ID(name, call) __attribute__((cleanup(release))) const hid_t name = (call)

enum { EDGE = 4, STEP = 40 };

static const char *fresh_file(svx_context *ctx)
{
    const char *path = folder_path(ctx, "victim.h5");
    svx_grid *grid = saved_make(ctx, EDGE);
    /* HDF5 keeps a group of more than eight in other structures than the group of fields. */
    const char *names[] = {"step", "a", "b", "c", "d", "e", "f", "g", "h"};
    int64_t step = STEP;
    svx_attribute attributes[9];
    for (int i = 0; i < 9; i++)
        attributes[i] = (svx_attribute){names[i], SVX_I64, 1, &step, SVX_STATE};
    assert_ok(ctx, svx_checkpoint_save(grid, path, 9, attributes));
    svx_grid_destroy(grid);
    return path;
}

/* True if the file is refused by name. Otherwise all its data must be right. */
static bool is_refused(svx_context *ctx, const char *path)
{
    size_t allocations = ctx->allocations;
    int64_t step = 0;
    svx_grid *grid = NULL;
    svx_status status = svx_checkpoint_load(
        ctx, path, 1, &(svx_attribute){"step", SVX_I64, 1, &step, SVX_STATE}, &grid);
    if (status == SVX_OK) {
        assert_int_equal(step, STEP);
        saved_check(ctx, EDGE, grid);
        return false;
    }
    assert_status(ctx, status, SVX_ERR_INPUT);
    assert_non_null(strstr(ctx->message, path));
    assert_true(!grid && step == 0 && ctx->allocations == allocations);
    return true;
}

/* SPARVOX_EVERY_BIT=1 tries them all. */
static void a_flipped_bit_gives_an_error_or_the_right_data(void **state)
{
    svx_context *ctx = *state;
    const char *path = fresh_file(ctx);
    size_t bytes = 0, trials = 0, refusals = 0;
    unsigned char *file = (unsigned char *)folder_read(path, &bytes);
    bool is_quick = ctx->ranks == 1 && ctx->backend == SVX_BACKEND_CPU;
    size_t stride = getenv("SPARVOX_EVERY_BIT") ? 1 : is_quick ? 61 : 997;
    for (size_t bit = 0; bit < 8 * bytes; bit += stride, trials++) {
        file[bit / 8] ^= 1 << bit % 8;
        folder_write(ctx, path, file, bytes);
        refusals += is_refused(ctx, path);
        file[bit / 8] ^= 1 << bit % 8;
    }
    printf("%zu flipped bits: %zu refused, the rest harmless\n", trials, refusals);
    assert_true(refusals > trials / 3);
}

static void a_truncated_file_is_refused(void **state)
{
    svx_context *ctx = *state;
    const char *path = fresh_file(ctx);
    size_t bytes = 0;
    const char *file = folder_read(path, &bytes);
    for (size_t lost = 1; lost < 2 * bytes; lost *= 2) {
        folder_write(ctx, path, file, lost < bytes ? bytes - lost : 0);
        assert_true(is_refused(ctx, path));
    }
}

/* Sound HDF5 files that tell lies. */

static void set_attribute(hid_t file, const char *name, const void *values)
{
    SCOPED_ID(attribute, H5Aopen(file, name, H5P_DEFAULT));
    assert_true(H5Awrite(attribute, H5T_NATIVE_INT64, values) >= 0);
}

static void replace(hid_t file, const char *name, hid_t type, hsize_t rows, hid_t creation)
{
    H5Ldelete(file, name, H5P_DEFAULT);
    SCOPED_ID(space, H5Screate_simple(1, &rows, NULL));
    SCOPED_ID(dataset, H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    assert_true(dataset >= 0);
}

static const char *tamper(hid_t file, int trick)
{
    SCOPED_ID(chunked, H5Pcreate(H5P_DATASET_CREATE));
    H5Pset_chunk(chunked, 1, &(hsize_t){1 << 20});
    switch (trick) {
    case 0:
        set_attribute(file, "version", &(int64_t){2});
        return "format 2, which is newer";
    case 1:
        set_attribute(file, "voxels", &(int64_t){INT64_MAX});
        return "wrong form";
    case 2:
        set_attribute(file, "shape", (int64_t[]){0, INT64_MAX, 1});
        return "the shape along y";
    case 3:
        set_attribute(file, "shape", (int64_t[]){0, EDGE + 1, EDGE + 1});
        return "outside the domain";
    case 4:
        replace(file, "keys", H5T_NATIVE_UINT64, 1ULL << 50, H5P_DEFAULT);
        return "keys claims more than the file holds";
    case 5:
        replace(file, "cuts", H5T_NATIVE_INT64, 1ULL << 40, chunked);
        return "cuts cannot be read";
    case 6:
        replace(file, "keys", H5T_NATIVE_INT16, 1, H5P_DEFAULT);
        return "keys has the wrong form";
    case 7:
        H5Lmove(file, "keys", file, "moved", H5P_DEFAULT, H5P_DEFAULT);
        H5Lcreate_soft("/moved", file, "keys", H5P_DEFAULT, H5P_DEFAULT);
        return "keys cannot be read";
    case 8:
        H5Ldelete(file, "fields/flag", H5P_DEFAULT);
        return "the checksum of /fields is wrong";
    case 9:
        H5Adelete(file, "format");
        return "not a checkpoint";
    case 10: {
        SCOPED_ID(dataset, H5Dopen2(file, "fields/flag", H5P_DEFAULT));
        set_attribute(dataset, "background", &(int64_t){256});
        return "cannot hold its background, 256";
    }
    case 11: {
        SCOPED_ID(dataset, H5Dopen2(file, "fields/flag", H5P_DEFAULT));
        SCOPED_ID(space, H5Screate(H5S_SCALAR));
        H5Aclose(H5Acreate2(dataset, "parts", H5T_NATIVE_INT64, space, H5P_DEFAULT, H5P_DEFAULT));
        set_attribute(dataset, "parts", &(int64_t){SVX_MAX_PARTS + 1});
        return "fields/flag has the wrong form";
    }
    default:
        return "";
    }
}

static void false_claims_are_refused(void **state)
{
    svx_context *ctx = *state;
    for (int trick = 0; trick < 12; trick++) {
        const char *path = fresh_file(ctx), *complaint = "";
        if (ctx->rank == 0) {
            SCOPED_ID(file, H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT));
            complaint = tamper(file, trick);
        }
        test_barrier(ctx);
        assert_true(is_refused(ctx, path));
        if (!strstr(ctx->message, complaint)) fail_msg("%s", ctx->message);
        svx_checkpoint_contents *contents = NULL;
        assert_status(ctx, svx_checkpoint_inspect(ctx, path, &contents), SVX_ERR_INPUT);
    }
    assert_true(is_refused(ctx, folder_path(ctx, "")) && is_refused(ctx, folder_path(ctx, "none")));
}

TEST_MAIN(TEST(a_flipped_bit_gives_an_error_or_the_right_data), TEST(a_truncated_file_is_refused),
          TEST(false_claims_are_refused))
