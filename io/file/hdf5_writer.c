#include "io/file/hdf5_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/types.h"
#include "io/file/lock.h"
#include "io/file/output_file.h"
#include "mpi/collective.h"
#include "mpi/comm.h"

enum { METADATA_BYTES = 1 << 16 };

struct svx_hdf5_writer {
    svx_context *ctx;
    const char *path;
    svx_output_file output; /* the other ranks know only its folder and draft */
    int folder;
    hid_t file;
};

/* The system's own reason for a failure, or 0. A write that only half fits sets no errno, and yet
 * MPI-IO gives up on it. */
static int system_reason(const svx_hdf5_writer *writer)
{
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || errno == EIO) return errno;
    struct statvfs disk;
    return fstatvfs(writer->folder, &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail == 0 ? ENOSPC
                                                                                           : 0;
}

/* Turns the result of HDF5 calls, made since errno was cleared, into a status. */
static svx_status check(const svx_hdf5_writer *writer, bool done)
{
    if (done) return SVX_OK;
    svx_context *ctx = writer->ctx;
    int error = system_reason(writer);
    svx_hdf5_reason reason = svx_hdf5_why();
    svx_set_message(ctx, "cannot write %s: %s", writer->path,
                    error ? strerror(error) : reason.text);
    if (ctx->ranks == 1) return SVX_ERR_OUTPUT;
    (void)svx_lock_check(ctx); /* the draft goes with the lock */
    fprintf(stderr, "sparvox: %s (rank %d on %s). Any older file of that name is intact\n",
            ctx->message, ctx->rank, svx_this_host().text);
    unlink(writer->output.draft);
    MPI_Abort(ctx->comm->all, 1);
    return SVX_ERR_OUTPUT;
}

/* Comes before each HDF5 call that all ranks must make. */
static svx_status agree_before_call(const svx_hdf5_writer *writer)
{
    svx_status status = svx_agree(writer->ctx, SVX_OK);
    errno = 0;
    return status;
}

/* Without times, equal contents make equal files. */
static hid_t creation_properties(hid_t kind)
{
    hid_t properties = H5Pcreate(kind);
    H5Pset_obj_track_times(properties, false);
    return properties;
}

svx_status svx_hdf5_add_group(svx_hdf5_writer *writer, const char *name)
{
    SVX_TRY(agree_before_call(writer));
    SVX_HDF5_ID(creation, creation_properties(H5P_GROUP_CREATE));
    H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED);
    SVX_HDF5_ID(group, H5Gcreate2(writer->file, name, H5P_DEFAULT, creation, H5P_DEFAULT));
    return check(writer, group >= 0);
}

static svx_status add_attribute(svx_hdf5_writer *writer, const char *object, const char *name,
                                hid_t type, hsize_t count, const void *values)
{
    SVX_TRY(agree_before_call(writer));
    SVX_HDF5_ID(owner, H5Oopen(writer->file, object, H5P_DEFAULT));
    SVX_HDF5_ID(space, count ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR));
    SVX_HDF5_ID(attribute, H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    return check(writer, attribute >= 0 && H5Awrite(attribute, type, values) >= 0);
}

svx_status svx_hdf5_add_attribute(svx_hdf5_writer *writer, const char *object, const char *name,
                                  svx_type type, size_t count, const void *values)
{
    return add_attribute(writer, object, name, svx_hdf5_type(type), count, values);
}

svx_status svx_hdf5_add_text(svx_hdf5_writer *writer, const char *object, const char *name,
                             const char *text)
{
    SVX_HDF5_ID(type, H5Tcopy(H5T_C_S1));
    H5Tset_size(type, *text ? strlen(text) : 1);
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    return add_attribute(writer, object, name, type, 0, text);
}

svx_status svx_hdf5_add_dataset(svx_hdf5_writer *writer, const char *name, svx_type type,
                                int64_t rows, size_t columns, svx_hdf5_dataset *out)
{
    SVX_TRY(agree_before_call(writer));
    hsize_t shape[] = {(hsize_t)rows, columns};
    SVX_HDF5_ID(space, H5Screate_simple(columns == 1 ? 1 : 2, shape, NULL));
    SVX_HDF5_ID(creation, creation_properties(H5P_DATASET_CREATE));
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    hid_t id = H5Dcreate2(writer->file, name, svx_hdf5_type(type), space, H5P_DEFAULT, creation,
                          H5P_DEFAULT);
    *out = (svx_hdf5_dataset){writer, id, type, columns * svx_type_bytes(type)};
    return check(writer, id >= 0);
}

/* Ranks write their ranges independently. Those are long and contiguous, so a collective transfer
 * has nothing to merge; and under Open MPI it reports success on a full disk. */
svx_status svx_hdf5_write_rows(const svx_hdf5_dataset *dataset, int64_t first, size_t rows,
                               const void *values)
{
    errno = 0;
    return check(dataset->writer,
                 rows == 0 || svx_hdf5_move_rows(SVX_HDF5_WRITE, dataset->id, dataset->type, first,
                                                 rows, (void *)values));
}

static svx_status reserve(const svx_hdf5_writer *writer, int64_t bytes)
{
    return writer->ctx->rank == 0 ? svx_output_file_reserve(&writer->output, bytes) : SVX_OK;
}

static svx_status share_draft(svx_hdf5_writer *writer)
{
    svx_context *ctx = writer->ctx;
    svx_output_file *output = &writer->output;
    SVX_TRY(svx_agree(ctx, reserve(writer, METADATA_BYTES)));
    MPI_Bcast(output->folder, sizeof output->folder, MPI_CHAR, 0, ctx->comm->all);
    MPI_Bcast(output->draft, sizeof output->draft, MPI_CHAR, 0, ctx->comm->all);
    writer->folder = open(output->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (writer->folder >= 0 && access(output->draft, W_OK) == 0) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_OUTPUT,
                    "rank %d cannot write %s: %s; all ranks must share its folder", ctx->rank,
                    writer->path, strerror(errno));
}

static svx_status create_file(svx_hdf5_writer *writer)
{
    SVX_TRY(agree_before_call(writer));
    SVX_HDF5_ID(creation, creation_properties(H5P_FILE_CREATE));
    SVX_HDF5_ID(access, H5Pcreate(H5P_FILE_ACCESS));
    /* The first format in which all of HDF5's own structures carry checksums. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    H5Pset_file_locking(access, false, true);
    if (writer->ctx->ranks > 1) H5Pset_fapl_mpio(access, writer->ctx->comm->all, MPI_INFO_NULL);
    /* Open MPI overruns a buffer on a long path, and ROMIO takes a colon for a prefix. */
    char path[128];
    snprintf(path, sizeof path, "/proc/self/fd/%d/%s", writer->folder,
             svx_output_file_draft_name(&writer->output));
    writer->file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    return check(writer, writer->file >= 0);
}

static bool close_datasets(hid_t file)
{
    hid_t dataset = H5I_INVALID_HID;
    while (H5Fget_obj_ids(file, H5F_OBJ_DATASET | H5F_OBJ_LOCAL, 1, &dataset) > 0)
        if (H5Dclose(dataset) < 0) return false;
    return true;
}

/* Under MPI, flushing syncs on every rank and gives back what was reserved and not used. The serial
 * driver does neither. */
static svx_status finish_file(svx_hdf5_writer *writer)
{
    SVX_TRY(agree_before_call(writer));
    hid_t file = writer->file;
    SVX_TRY(check(writer, close_datasets(file) && H5Fflush(file, H5F_SCOPE_LOCAL) >= 0));
    hsize_t bytes = 0;
    if (writer->ctx->ranks == 1)
        SVX_TRY(check(writer, H5Fget_filesize(file, &bytes) >= 0 &&
                                  ftruncate(writer->output.descriptor, (off_t)bytes) == 0));
    writer->file = H5I_INVALID_HID;
    return check(writer, H5Fclose(file) >= 0);
}

/* HDF5 writes even as it closes, and does not survive failing at that. So the draft is emptied
 * first, to free disk space. */
static void abandon_file(svx_hdf5_writer *writer)
{
    if (writer->ctx->rank == 0) (void)!ftruncate(writer->output.descriptor, 0);
    MPI_Barrier(writer->ctx->comm->all);
    errno = 0;
    (void)check(writer, close_datasets(writer->file) && H5Fclose(writer->file) >= 0);
}

static svx_status write_draft(svx_hdf5_writer *writer, svx_hdf5_contents contents)
{
    svx_context *ctx = writer->ctx;
    SVX_TRY(share_draft(writer));
    SVX_TRY(create_file(writer)); /* which empties it */
    SVX_TRY(svx_agree(ctx, reserve(writer, contents.bytes + METADATA_BYTES)));
    SVX_TRY(contents.write(writer, contents.user));
    SVX_TRY(finish_file(writer));
    SVX_TRY(svx_agree(ctx, SVX_OK));
    return contents.verify ? contents.verify(writer->output.draft, contents.user) : SVX_OK;
}

svx_status svx_hdf5_write_file(svx_context *ctx, const char *path, svx_hdf5_contents contents)
{
    SVX_HDF5_QUIET();
    svx_hdf5_writer writer = {.ctx = ctx, .path = path, .folder = -1, .file = H5I_INVALID_HID};
    /* First, so that rank 0 begins nothing that another rank's earlier failure would orphan. */
    SVX_TRY(svx_agree(ctx, SVX_OK));
    SVX_TRY(svx_agree(ctx, ctx->rank == 0 ? svx_output_file_begin_named(ctx, path, &writer.output)
                                          : SVX_OK));
    svx_status status = svx_agree(ctx, write_draft(&writer, contents));
    if (writer.file >= 0) abandon_file(&writer);
    if (writer.folder >= 0) close(writer.folder);
    if (ctx->rank == 0) status = svx_output_file_end(&writer.output, status);
    return svx_lock_explain(ctx, svx_agree(ctx, status));
}
