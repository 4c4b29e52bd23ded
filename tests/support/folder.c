#include "support/folder.h"

#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "core/context.h"
#include "support/ranks.h"

static char folder[32];

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place)
{
    (void)file, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *folder_path(svx_context *ctx, const char *name)
{
    if (!*folder && ctx->rank == 0) {
        snprintf(folder, sizeof folder, "/tmp/sparvox-test-XXXXXX");
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    test_all_reduce(ctx, SVX_OR, SVX_U8, sizeof folder, folder);
    char *path = test_host(PATH_MAX);
    snprintf(path, PATH_MAX, "%s/%s", folder, name);
    return path;
}

size_t folder_count(svx_context *ctx, const char *pattern)
{
    glob_t found = {0};
    glob(folder_path(ctx, pattern), 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    test_barrier(ctx);
    return count;
}

void folder_write(svx_context *ctx, const char *path, const void *bytes, size_t count)
{
    test_barrier(ctx);
    if (ctx->rank == 0) {
        FILE *file = fopen(path, "wb");
        assert_non_null(file);
        assert_int_equal(fwrite(bytes, 1, count, file), count);
        assert_int_equal(fclose(file), 0);
    }
    test_barrier(ctx);
}

char *folder_read(const char *path, size_t *count)
{
    struct stat about;
    assert_int_equal(stat(path, &about), 0);
    char *bytes = test_host((size_t)about.st_size + 1);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    assert_int_equal(fread(bytes, 1, (size_t)about.st_size, file), about.st_size);
    fclose(file);
    if (count) *count = (size_t)about.st_size;
    return bytes;
}
