/* Taking a lock, keeping it alive and releasing it. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/file/lock.h"
#include "io/file/output_file.h"
#include "mpi/collective.h"

/* On a thread of its own, since one step of a run may take hours. */
static void *beat(void *argument)
{
    svx_lock *lock = argument;
    struct pollfd ending = {lock->ending, POLLIN, 0};
    while (poll(&ending, 1, 1000 * SVX_HEARTBEAT_SECONDS) <= 0) {
        futimens(lock->descriptor, NULL);
        svx_lock_holder holder;
        lock->is_lost = svx_lock_find_holder(lock, &holder) && holder.run != lock->names.run;
    }
    return NULL;
}

/* The thread blocks all signals, so that they reach the program's own threads. */
static svx_status start_heartbeat(svx_lock *lock)
{
    lock->ending = eventfd(0, EFD_CLOEXEC);
    if (lock->ending < 0) return svx_lock_fail(lock);
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    lock->is_beating = pthread_create(&lock->heartbeat, NULL, beat, lock) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    if (lock->is_beating) return SVX_OK;
    return svx_fail(lock->memory.ctx, SVX_ERR_MEMORY, "out of memory or threads for the lock of %s",
                    lock->path);
}

/* Another lock of the same context on the same file. */
static const svx_lock *find_twin(const svx_lock *lock)
{
    const svx_context *ctx = lock->memory.ctx;
    const svx_lock *other = svx_lock_next(ctx, NULL);
    while (other &&
           (other->inode != lock->inode || strcmp(other->names.file, lock->names.file) != 0))
        other = svx_lock_next(ctx, other);
    return other;
}

/* Removes the lock file that is open as `theirs`, unless its holder stays. */
static svx_status displace(svx_lock *lock, int theirs, bool is_whole)
{
    const char *name = lock->names.file;
    bool gives_way = svx_lock_holder_gives_way(lock->folder, name, theirs);
    svx_lock_holder old = svx_lock_holder_read(theirs), present;
    if (!gives_way)
        return svx_fail(lock->memory.ctx, SVX_ERR_INPUT,
                        "%s is in use by another run%s%s; let that one end, or name another file",
                        lock->path, svx_lock_holder_in_words(&old).text,
                        is_whole ? "" : " that does the same work");
    if (!svx_lock_find_holder(lock, &present)) return svx_lock_fail(lock);
    if (present.run != old.run) return SVX_OK; /* a third run was quicker */
    if (unlinkat(lock->folder, name, 0) != 0 && errno != ENOENT) return svx_lock_fail(lock);
    lock->displaced = old;
    return SVX_OK;
}

static svx_status sign(svx_lock *lock)
{
    struct stat facts;
    if (svx_lock_holder_write(lock->descriptor, lock->names.run) &&
        fstat(lock->descriptor, &facts) == 0) {
        lock->inode = facts.st_ino;
        return SVX_OK;
    }
    svx_status status = svx_lock_fail(lock);
    unlinkat(lock->folder, lock->names.file, 0);
    return status;
}

/* Leaves `descriptor` negative if it is to be tried again. O_EXCL is atomic even without locks. */
static svx_status try_to_take(svx_lock *lock, bool is_whole)
{
    const char *name = lock->names.file;
    lock->descriptor = openat(lock->folder, name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
    if (lock->descriptor >= 0) return sign(lock);
    int error = errno;
    if (error == EACCES && access(lock->path, W_OK) == 0)
        return svx_fail(lock->memory.ctx, SVX_ERR_OUTPUT,
                        "cannot write %s: %s; its folder must be writable too, for a lock file",
                        lock->path, strerror(error));
    errno = error;
    if (error != EEXIST) return svx_lock_fail(lock);

    int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int theirs = openat(lock->folder, name, O_RDWR | flags); /* as an flock on NFS needs */
    if (theirs < 0) theirs = openat(lock->folder, name, O_RDONLY | flags);
    if (theirs < 0) return errno == ENOENT ? SVX_OK : svx_lock_fail(lock);
    struct stat facts;
    lock->inode = fstat(theirs, &facts) == 0 ? facts.st_ino : 0;
    const svx_lock *twin = find_twin(lock);
    if (twin) lock->descriptor = fcntl(twin->descriptor, F_DUPFD_CLOEXEC, 0);
    svx_status status = !twin                   ? displace(lock, theirs, is_whole)
                        : lock->descriptor >= 0 ? SVX_OK
                                                : svx_lock_fail(lock);
    close(theirs);
    return status;
}

static svx_status open_folder(svx_lock *lock)
{
    lock->folder = open(lock->names.folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return lock->folder >= 0 ? SVX_OK : svx_lock_fail(lock);
}

/* Open MPI hangs if a file vanishes while its ranks are opening it. So a run that may be alive
 * first gets a moment to notice, and to discard its drafts itself. */
static void remove_drafts_of(const svx_lock_holder *old, const char *folder)
{
    enum { GRACE_SECONDS = 2 };
    double end = svx_now() + (svx_lock_holder_is_requeued(old) ? GRACE_SECONDS : 0);
    while (svx_now() < end && svx_output_file_find_drafts(folder, old->run, false) > 0)
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    svx_output_file_find_drafts(folder, old->run, true);
}

static svx_status take_on_first_rank(svx_lock *lock, const char *path, uint64_t part)
{
    svx_context *ctx = lock->memory.ctx;
    svx_lock_names *names = &lock->names;
    svx_output_file file;
    SVX_TRY(svx_lock_check(ctx));
    SVX_TRY(svx_output_file_choose_names(ctx, path, &file));
    const char *name = basename(file.target);
    names->run = svx_lock_run(ctx);
    memcpy(names->folder, file.folder, sizeof names->folder);
    snprintf(names->file, sizeof names->file, "sparvox-%016" PRIx64 ".lock",
             XXH64(name, strlen(name), part));
    SVX_TRY(open_folder(lock));
    while (lock->descriptor < 0) SVX_TRY(try_to_take(lock, part == 0));
    SVX_TRY(start_heartbeat(lock));
    if (lock->displaced.run) remove_drafts_of(&lock->displaced, names->folder);
    return SVX_OK;
}

static svx_status take(svx_context *ctx, const char *path, uint64_t part, svx_lock **out)
{
    SVX_REQUIRE(ctx, path, "the path of a lock is NULL");
    svx_arena memory = svx_arena_on(ctx);
    svx_lock *lock = *out = SVX_NEW_HOST(&memory, svx_lock, 1);
    SVX_TRY(memory.status);
    lock->memory = memory;
    lock->folder = lock->descriptor = lock->ending = -1;
    snprintf(lock->path, sizeof lock->path, "%s", path);
    SVX_TRY(svx_agree(ctx, ctx->rank == 0 ? take_on_first_rank(lock, path, part) : SVX_OK));
    SVX_TRY(svx_file_check_shared(ctx, path));
    svx_lock_names names = lock->names; /* which the heartbeat is reading */
    svx_context_broadcast(ctx, 0, &names, sizeof names);
    if (ctx->rank == 0) return SVX_OK;
    lock->names = names;
    return open_folder(lock);
}

svx_status svx_lock_take(svx_context *ctx, const char *path, uint64_t part, svx_lock **out)
{
    svx_lock *lock = NULL;
    svx_status status = svx_agree(ctx, take(ctx, path, part, &lock));
    if (status == SVX_OK) svx_lock_register(lock);
    if (status != SVX_OK) svx_lock_release(lock);
    *out = status == SVX_OK ? lock : NULL;
    return status;
}

void svx_lock_release(svx_lock *lock)
{
    if (!lock) return;
    if (lock->is_beating) {
        eventfd_write(lock->ending, 1);
        pthread_join(lock->heartbeat, NULL);
    }
    if (lock->ending >= 0) close(lock->ending);
    svx_lock_unregister(lock);
    if (lock->descriptor >= 0) {
        svx_lock_holder holder;
        if (!find_twin(lock) && svx_lock_find_holder(lock, &holder) &&
            holder.run == lock->names.run)
            unlinkat(lock->folder, lock->names.file, 0);
        close(lock->descriptor);
    }
    if (lock->folder >= 0) close(lock->folder);
    svx_arena_release(&lock->memory);
}
