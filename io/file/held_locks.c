/* The locks that this process holds, which its writers check. */
#include "io/file/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "mpi/collective.h"

/* The locks of the process, newest first. Those of a context guard every file that it writes. */
static svx_lock *locks;
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;

void svx_lock_register(svx_lock *lock)
{
    pthread_mutex_lock(&guard);
    lock->next = locks;
    locks = lock;
    pthread_mutex_unlock(&guard);
}

void svx_lock_unregister(const svx_lock *lock)
{
    pthread_mutex_lock(&guard);
    svx_lock **link = &locks;
    while (*link && *link != lock) link = &(*link)->next;
    if (*link) *link = lock->next;
    pthread_mutex_unlock(&guard);
}

svx_lock *svx_lock_next(const svx_context *ctx, const svx_lock *previous)
{
    pthread_mutex_lock(&guard);
    svx_lock *lock = previous ? previous->next : locks;
    while (lock && lock->memory.ctx != ctx) lock = lock->next;
    pthread_mutex_unlock(&guard);
    return lock;
}

uint32_t svx_lock_run(const svx_context *ctx)
{
    const svx_lock *lock = svx_lock_next(ctx, NULL);
    if (lock) return lock->names.run;
    /* Process numbers repeat between nodes and containers, so the clock helps. */
    double now = svx_now();
    return (uint32_t)XXH64(&now, sizeof now, (uint64_t)getpid()) | 1;
}

bool svx_lock_find_holder(const svx_lock *lock, svx_lock_holder *holder)
{
    *holder = (svx_lock_holder){0};
    int file = openat(lock->folder, lock->names.file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return errno == ENOENT;
    *holder = svx_lock_holder_read(file);
    close(file);
    return true;
}

svx_status svx_lock_fail(const svx_lock *lock)
{
    return svx_fail(lock->memory.ctx, SVX_ERR_OUTPUT, "cannot write %s: %s", lock->path,
                    strerror(errno));
}

svx_status svx_lock_check(svx_context *ctx)
{
    for (const svx_lock *lock = svx_lock_next(ctx, NULL); lock; lock = svx_lock_next(ctx, lock)) {
        svx_lock_holder holder;
        if (!svx_lock_find_holder(lock, &holder)) return svx_lock_fail(lock);
        if (holder.run != lock->names.run)
            return svx_fail(ctx, SVX_ERR_OUTPUT,
                            "%s has been taken over by another run%s, so this one ends and writes "
                            "nothing more",
                            lock->path,
                            holder.run ? svx_lock_holder_in_words(&holder).text
                                       : ", or its lock was removed");
    }
    return SVX_OK;
}

svx_status svx_lock_explain(svx_context *ctx, svx_status status)
{
    if (status != SVX_OK && ctx->rank == 0 && svx_lock_check(ctx) != SVX_OK)
        status = SVX_ERR_OUTPUT;
    if (status == SVX_OK) return status;
    ctx->failure_is_agreed = false;
    return svx_agree(ctx, status);
}

const svx_checkpoint_plan *svx_lock_find_plan(const svx_context *ctx)
{
    const svx_lock *lock = svx_lock_next(ctx, NULL);
    while (lock && !lock->plan) lock = svx_lock_next(ctx, lock);
    return lock ? lock->plan : NULL;
}
