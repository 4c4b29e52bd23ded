/* Making sure that all ranks read the same bytes, where each node may have a copy of its own.
 * These are collective, and do nothing on one rank. */
#include <sparvox/output.h>

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <omp.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/file/input_file.h"
#include "io/image/layout.h"
#include "mpi/collective.h"

enum { PIECE_BYTES = 1 << 20, ZFS_MAGIC = 0x2fc12fc1 };

static uint64_t with_host(uint64_t hash)
{
    svx_host_name host = svx_this_host();
    return XXH3_64bits_withSeed(host.text, strlen(host.text), hash);
}

static bool is_on_local_disk(const char *path)
{
    static const uint32_t kinds[] = {TMPFS_MAGIC,          RAMFS_MAGIC, EXT4_SUPER_MAGIC,
                                     XFS_SUPER_MAGIC,      ZFS_MAGIC,   BTRFS_SUPER_MAGIC,
                                     OVERLAYFS_SUPER_MAGIC};
    struct statfs disk;
    if (statfs(path, &disk) != 0) return false;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if ((uint32_t)disk.f_type == kinds[i]) return true;
    return false;
}

/* The device number and host count only on a local disk. A shared file system has a different
 * device number on each host, whereas identical nodes may give their copies one inode and time. */
uint64_t svx_file_identity(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0) return 0;
    bool is_local = is_on_local_disk(path);
    const uint64_t parts[] = {facts.st_ino, (uint64_t)facts.st_size, (uint64_t)facts.st_ctim.tv_sec,
                              (uint64_t)facts.st_ctim.tv_nsec,
                              is_local ? with_host(facts.st_dev) : 0};
    return XXH3_64bits(parts, sizeof parts) | 1;
}

svx_status svx_require_same_digest(svx_context *ctx, const char *path, uint64_t digest)
{
    if (ctx->ranks == 1) return SVX_OK;
    uint64_t first = ctx->rank == 0 ? digest : 0;
    SVX_TRY(svx_all_reduce(ctx, SVX_OR, SVX_U64, 1, &first));
    int32_t other = digest == first ? ctx->ranks : ctx->rank;
    SVX_TRY(svx_all_reduce(ctx, SVX_MIN, SVX_I32, 1, &other));
    if (other == ctx->ranks) return SVX_OK;
    svx_host_name hosts[] = {svx_this_host(), svx_this_host()};
    svx_context_broadcast(ctx, 0, &hosts[0], sizeof *hosts);
    svx_context_broadcast(ctx, other, &hosts[1], sizeof *hosts);
    svx_set_message(ctx,
                    "%s differs between rank 0 on %s and rank %d on %s; copy it to every node "
                    "again, or keep it in a folder that they share",
                    path, hosts[0].text, other, hosts[1].text);
    ctx->failure_is_agreed = true;
    return SVX_ERR_INPUT;
}

/* File 0 is `path`, which may be a folder. Any others hold its slices. */
typedef struct input {
    svx_context *ctx;
    const char *path;
    const svx_image_layout *layout;
    size_t files;
} input;

/* NULL if it is the file before. */
static const char *file_of(const input *in, size_t number)
{
    if (number == 0) return in->path;
    int64_t z = (int64_t)number - 1;
    const char *file = svx_slice_file(in->path, in->layout, z);
    const char *before = z > 0 ? svx_slice_file(in->path, in->layout, z - 1) : in->path;
    return strcmp(file, before) != 0 ? file : NULL;
}

static uint64_t identity_of(const input *in, size_t number)
{
    const char *file = file_of(in, number);
    return file ? svx_file_identity(file) : 0;
}

/* All ranks look at `path` and the first slice's file. The other files are dealt out, so that a
 * thousand ranks do not each go through ten thousand. */
static svx_status find_out_if_shared(const input *in, bool *is_shared)
{
    svx_context *ctx = in->ctx;
    SVX_SCRATCH(scratch, ctx);
    uint64_t *firsts = SVX_NEW_HOST(&scratch, uint64_t, in->files);
    SVX_TRY(scratch.status);
    for (size_t i = 0; ctx->rank == 0 && i < in->files; i++) firsts[i] = identity_of(in, i);
    SVX_TRY(svx_all_reduce(ctx, SVX_OR, SVX_U64, in->files, firsts));
    uint8_t differs = false;
    for (size_t i = 0; ctx->rank > 0 && i < in->files && !differs; i++)
        if (i < 2 || i % (size_t)(ctx->ranks - 1) == (size_t)ctx->rank - 1)
            differs = identity_of(in, i) != firsts[i];
    SVX_TRY(svx_all_reduce(ctx, SVX_OR, SVX_U8, 1, &differs));
    *is_shared = !differs;
    return SVX_OK;
}

/* Of `parts` equal parts of an open file, adds the hash of one to `*sum`. The sum over all parts
 * does not depend on their number. */
static bool hash_part(svx_context *ctx, int file, uint64_t seed, size_t part, size_t parts,
                      char *buffers, uint64_t *sum)
{
    struct stat facts;
    if (fstat(file, &facts) != 0) return false;
    size_t bytes = S_ISREG(facts.st_mode) ? (size_t)facts.st_size : 0;
    size_t pieces = (bytes + PIECE_BYTES - 1) / PIECE_BYTES;
    uint64_t total = 0;
    int error = -1;
#pragma omp parallel for num_threads(ctx->threads) reduction(+ : total) reduction(max : error)
    for (size_t piece = pieces * part / parts; piece < pieces * (part + 1) / parts; piece++) {
        char *buffer = buffers + (size_t)omp_get_thread_num() * PIECE_BYTES;
        size_t at = piece * PIECE_BYTES,
               length = bytes - at < PIECE_BYTES ? bytes - at : PIECE_BYTES;
        if (!svx_read_fully(file, at, length, buffer)) error = errno;
        total += XXH3_64bits_withSeed(buffer, length, seed + piece);
    }
    *sum += total;
    errno = error;
    return error < 0;
}

/* This rank is number `member` of the `members` that see one copy. They divide the large files,
 * and deal out those of single slices. */
static svx_status hash_share(const input *in, size_t member, size_t members, uint64_t *sum)
{
    svx_context *ctx = in->ctx;
    SVX_SCRATCH(scratch, ctx);
    char *buffers = SVX_NEW_HOST(&scratch, char, (size_t)ctx->threads *PIECE_BYTES);
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < in->files; i++) {
        bool is_divided = i < 2;
        const char *path = is_divided || i % members == member ? file_of(in, i) : NULL;
        if (!path) continue;
        int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (file < 0)
            return svx_fail(ctx, SVX_ERR_INPUT, "%s cannot be opened on rank %d: %s", path,
                            ctx->rank, strerror(errno));
        bool is_read = hash_part(ctx, file, (uint64_t)i << 32, is_divided ? member : 0,
                                 is_divided ? members : 1, buffers, sum);
        int error = errno;
        close(file);
        if (!is_read)
            return svx_fail(ctx, SVX_ERR_INPUT, "cannot read %s: %s", path,
                            svx_read_failure(error));
    }
    return SVX_OK;
}

static svx_status compare_copies(const input *in)
{
    svx_context *ctx = in->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t ranks = (size_t)ctx->ranks, member = 0, members = 1;
    uint64_t *copies = SVX_NEW_HOST(&scratch, uint64_t, ranks);
    uint64_t *sums = SVX_NEW_HOST(&scratch, uint64_t, ranks);
    SVX_TRY(scratch.status);
    uint64_t copy = with_host(identity_of(in, 0) + (in->files > 1 ? identity_of(in, 1) : 0));
    SVX_TRY(svx_all_gather(ctx, sizeof copy, &copy, copies));
    for (int rank = 0; rank < ctx->ranks; rank++) {
        member += copies[rank] == copy && rank < ctx->rank;
        members += copies[rank] == copy && rank != ctx->rank;
    }
    uint64_t sum = 0, digest = 0;
    SVX_TRY(hash_share(in, member, members, &sum));
    SVX_TRY(svx_all_gather(ctx, sizeof sum, &sum, sums));
    for (size_t rank = 0; rank < ranks; rank++) digest += copies[rank] == copy ? sums[rank] : 0;
    return svx_require_same_digest(ctx, in->path, digest);
}

svx_status svx_require_same_input(svx_context *ctx, const char *path,
                                  const svx_image_layout *layout)
{
    input in = {ctx, path, layout,
                1 + (layout && layout->names ? (size_t)layout->shape[SVX_Z] : 0)};
    bool is_shared = true;
    if (ctx->ranks > 1) SVX_TRY(find_out_if_shared(&in, &is_shared));
    return is_shared ? SVX_OK : compare_copies(&in);
}
