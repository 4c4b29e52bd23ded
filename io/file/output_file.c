#include "io/file/output_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/file/lock.h"
#include "mpi/collective.h"

svx_status svx_output_file_fail(const svx_output_file *file)
{
    return svx_fail(file->ctx, SVX_ERR_OUTPUT, "cannot write %s: %s", file->path, strerror(errno));
}

enum { STEM_BYTES = sizeof "sparvox-0123456789abcdef-" - 1 };

const char *svx_output_file_draft_name(const svx_output_file *file)
{
    return file->draft + strlen(file->folder) + 1;
}

/* A link may name a file that is yet to be made, or lead to a disk that is not mounted. */
static bool follow_links(const char *path, char target[PATH_MAX])
{
    enum { MOST_LINKS = 40 };
    snprintf(target, PATH_MAX, "%s", path);
    for (int links = 0; links < MOST_LINKS; links++) {
        char next[PATH_MAX];
        ssize_t length = readlink(target, next, sizeof next);
        if (length < 0) return true;
        const char *slash = *next == '/' ? NULL : strrchr(target, '/');
        ptrdiff_t kept = slash ? slash + 1 - target : 0;
        if (kept + length >= PATH_MAX) break;
        snprintf(target + kept, (size_t)(PATH_MAX - kept), "%.*s", (int)length, next);
    }
    errno = ENAMETOOLONG;
    return false;
}

/* A hash of the name keeps the draft's short and plain. */
static void choose_draft(svx_output_file *file, uint32_t run)
{
    const char *slash = strrchr(file->target, '/'), *name = slash ? slash + 1 : file->target;
    snprintf(file->draft, sizeof file->draft, "%s/sparvox-%016" PRIx64 "-%08" PRIx32 ".partial",
             file->folder, XXH64(name, strlen(name), 0), run);
}

svx_status svx_output_file_choose_names(svx_context *ctx, const char *path, svx_output_file *file)
{
    *file = (svx_output_file){.ctx = ctx, .path = path};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && (errno != ENOENT || !path[0])) return svx_output_file_fail(file);
    if (exists && !S_ISREG(old.st_mode))
        return svx_fail(ctx, SVX_ERR_OUTPUT, "cannot write %s: it is not a regular file", path);
    if ((exists && access(path, W_OK) != 0) || !follow_links(path, file->target))
        return svx_output_file_fail(file);

    char copy[PATH_MAX];
    memcpy(copy, file->target, sizeof copy);
    snprintf(file->folder, sizeof file->folder, "%s", dirname(copy));
    choose_draft(file, svx_lock_run(ctx));
    return SVX_OK;
}

/* The pattern also matches files that MPI names after a draft. If `ctx` has lost a lock, nothing
 * is removed, since the drafts may be those of the run that took it. */
static size_t find_drafts(svx_context *ctx, const char *folder, const char *pattern, bool remove)
{
    size_t found = 0;
    DIR *entries = opendir(folder);
    if (!entries) return 0;
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
        if (fnmatch(pattern, entry->d_name, 0) != 0) continue;
        found++;
        if (remove && (!ctx || svx_lock_check(ctx) == SVX_OK))
            unlinkat(dirfd(entries), entry->d_name, 0);
    }
    closedir(entries);
    return found;
}

size_t svx_output_file_find_drafts(const char *folder, uint32_t run, bool remove)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "sparvox-*-%08" PRIx32 ".partial*", run);
    return find_drafts(NULL, folder, pattern, remove);
}

static svx_status open_named_draft(svx_output_file *file)
{
    file->descriptor = open(file->draft, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    file->draft_has_name = true;
    return file->descriptor >= 0 ? SVX_OK : svx_output_file_fail(file);
}

/* The old drafts are those of killed runs. Should one belong to a live run, that run fails when it
 * renames. */
static svx_status replace_old_drafts(svx_output_file *file)
{
    char pattern[STEM_BYTES + sizeof "*"];
    snprintf(pattern, sizeof pattern, "%.*s*", STEM_BYTES, svx_output_file_draft_name(file));
    find_drafts(file->ctx, file->folder, pattern, true);
    return open_named_draft(file);
}

/* A draft that only tests whether `path` can be written. It leaves other drafts alone. */
static svx_status begin_trial(svx_context *ctx, const char *path, svx_output_file *file)
{
    SVX_TRY(svx_output_file_choose_names(ctx, path, file));
    choose_draft(file, svx_lock_run(NULL));
    return open_named_draft(file);
}

svx_status svx_output_file_begin_named(svx_context *ctx, const char *path, svx_output_file *file)
{
    SVX_TRY(svx_lock_check(ctx));
    SVX_TRY(svx_output_file_choose_names(ctx, path, file));
    return replace_old_drafts(file);
}

svx_status svx_output_file_begin(svx_context *ctx, const char *path, svx_output_file *file)
{
    SVX_TRY(svx_lock_check(ctx));
    SVX_TRY(svx_output_file_choose_names(ctx, path, file));
    /* A nameless file vanishes even if the process is killed, but network file systems have none.
     */
    file->descriptor = open(file->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    return file->descriptor >= 0 ? SVX_OK : replace_old_drafts(file);
}

/* Not posix_fallocate: where a file system cannot reserve, that would write the file twice. */
svx_status svx_output_file_reserve(const svx_output_file *file, int64_t bytes)
{
    int error = EINTR;
    while (error == EINTR) error = fallocate(file->descriptor, 0, 0, bytes) == 0 ? 0 : errno;
    bool ok = error == 0 || error == EOPNOTSUPP || error == ENOSYS;
    return ok ? SVX_OK : svx_output_file_fail(file);
}

svx_status svx_output_file_put(const svx_output_file *file, int64_t offset, const void *contents,
                               size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t count = pwrite(file->descriptor, (const char *)contents + done, bytes - done,
                               offset + (int64_t)done);
        if (count < 0 && errno != EINTR) return svx_output_file_fail(file);
        if (count > 0) done += (size_t)count;
    }
    return SVX_OK;
}

static bool name_draft(svx_output_file *file)
{
    if (file->draft_has_name) return true;
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file->descriptor);
    file->draft_has_name = linkat(AT_FDCWD, link, AT_FDCWD, file->draft, AT_SYMLINK_FOLLOW) == 0;
    return file->draft_has_name;
}

/* Makes the new name outlast a power cut. Not every file system can, and the file is whole anyway.
 */
static void sync_folder(const svx_output_file *file)
{
    int descriptor = open(file->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    fsync(descriptor);
    close(descriptor);
}

/* In the order that io/file/lock.h explains. */
static svx_status put_in_place(svx_output_file *file)
{
    /* A private file stays private, and a shared one shared, where the file system allows. */
    struct stat old;
    if (stat(file->target, &old) == 0) (void)fchmod(file->descriptor, old.st_mode & 0777);
    if (fsync(file->descriptor) != 0 || !name_draft(file)) return svx_output_file_fail(file);
    SVX_TRY(svx_lock_check(file->ctx));
    if (rename(file->draft, file->target) == 0) return SVX_OK;
    svx_status status = svx_output_file_fail(file);
    (void)svx_lock_check(file->ctx); /* which may know why */
    return status;
}

svx_status svx_output_file_end(svx_output_file *file, svx_status status)
{
    if (status == SVX_OK) status = put_in_place(file);
    if (status == SVX_OK) sync_folder(file);
    if (status != SVX_OK && file->draft_has_name) unlink(file->draft);
    close(file->descriptor);
    return status;
}

svx_status svx_file_check(svx_context *ctx, const char *path)
{
    svx_output_file file;
    SVX_TRY(begin_trial(ctx, path, &file));
    svx_output_file_end(&file, SVX_ERR_OUTPUT);
    return SVX_OK;
}

/* The trial file's name is new, so no host has cached that it is missing. */
svx_status svx_file_check_shared(svx_context *ctx, const char *path)
{
    svx_output_file trial = {0};
    SVX_TRY(svx_agree(ctx, SVX_OK));
    SVX_TRY(svx_agree(ctx, ctx->rank == 0 ? begin_trial(ctx, path, &trial) : SVX_OK));
    svx_context_broadcast(ctx, 0, trial.draft, sizeof trial.draft);
    svx_status status = SVX_OK;
    if (ctx->rank > 0 && access(trial.draft, F_OK) != 0)
        status = svx_fail(ctx, SVX_ERR_OUTPUT,
                          "cannot write %s: all ranks must share its folder, but rank %d does not "
                          "see what rank 0 makes there: %s",
                          path, ctx->rank, strerror(errno));
    status = svx_agree(ctx, status);
    if (ctx->rank == 0) svx_output_file_end(&trial, SVX_ERR_OUTPUT);
    return svx_agree(ctx, status); /* so that no rank returns while it is there */
}

svx_status svx_file_write(svx_context *ctx, const char *path, const void *contents, size_t bytes)
{
    svx_output_file file;
    SVX_TRY(svx_output_file_begin(ctx, path, &file));
    return svx_output_file_end(&file, svx_output_file_put(&file, 0, contents, bytes));
}
