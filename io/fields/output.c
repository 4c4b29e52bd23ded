/* The public calls that write fields to one file. */
#include <sparvox/output.h>

#include <string.h>
#include <strings.h>

#include "core/timers.h"
#include "io/fields/snapshot.h"
#include "mpi/collective.h"

typedef svx_status writer(const svx_snapshot *snapshot, const char *path);

static svx_status choose_writer(svx_context *ctx, const char *path, writer **out)
{
    const char *dot = strrchr(path, '.'), *ending = dot ? dot : "";
    bool is_tiff = strcasecmp(ending, ".tif") == 0 || strcasecmp(ending, ".tiff") == 0;
    *out = is_tiff ? svx_imagej_write : svx_vtkhdf_write;
    if (is_tiff || strcasecmp(ending, ".hdf") == 0 || strcasecmp(ending, ".vtkhdf") == 0)
        return SVX_OK;
    return svx_fail(ctx, SVX_ERR_ARGUMENT,
                    "cannot tell the format of '%s': end it in .hdf for ParaView or .tif for Fiji",
                    path);
}

svx_status svx_output_check(svx_context *ctx, const char *path)
{
    writer *write = NULL;
    svx_status status = choose_writer(ctx, path, &write);
    if (status == SVX_OK && ctx->rank == 0) status = svx_file_check(ctx, path);
    SVX_TRY(svx_agree(ctx, status));
    return svx_file_check_shared(ctx, path);
}

static svx_status write_fields(const svx_grid *grid, const char *path, size_t count,
                               const svx_output_array *arrays)
{
    SVX_SCRATCH(scratch, grid->ctx);
    writer *write = NULL;
    svx_snapshot snapshot;
    SVX_TRY(choose_writer(grid->ctx, path, &write));
    SVX_TRY(svx_snapshot_take(&scratch, grid, count, arrays, &snapshot));
    SVX_TRY(svx_require_same(grid->ctx, (int64_t)snapshot.count,
                             "the ranks must all write the same arrays"));
    return write(&snapshot, path);
}

svx_status svx_output_write(const svx_grid *grid, const char *path, size_t count,
                            const svx_output_array *arrays)
{
    SVX_TIMED(grid->ctx, SVX_WRITING);
    return svx_agree(grid->ctx, write_fields(grid, path, count, arrays));
}
