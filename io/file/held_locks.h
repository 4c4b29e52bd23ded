/* The locks that this process holds. Writers check them through lock.h; lock.c takes them. */
#ifndef SVX_IO_FILE_HELD_LOCKS_H
#define SVX_IO_FILE_HELD_LOCKS_H

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "core/context.h"
#include "io/file/lock.h"
#include "io/file/lock_holder.h"

/* What all ranks know of a lock. */
typedef struct svx_lock_names {
    uint32_t run;
    char folder[PATH_MAX], file[sizeof "sparvox-0123456789abcdef.lock"];
} svx_lock_names;

struct svx_lock {
    svx_arena memory;
    svx_lock *next;
    char path[PATH_MAX];
    svx_lock_names names;
    int folder;
    const svx_checkpoint_plan *plan;

    /* On rank 0. */
    int descriptor;
    ino_t inode;
    svx_lock_holder displaced; /* zeros if there was none */
    bool is_beating, is_ending;
    pthread_t heartbeat;
    pthread_cond_t ending;
    atomic_bool is_lost;
};

/* Guards the list of locks, and each one's `is_ending`. */
extern pthread_mutex_t svx_locks_guard;

void svx_lock_register(svx_lock *lock);
void svx_lock_unregister(const svx_lock *lock);
/* The next of the locks of `ctx`, or with NULL the first. Only its own thread removes those. */
svx_lock *svx_lock_next(const svx_context *ctx, const svx_lock *previous);
/* Reads the lock file; zeros if there is none. False if the file system cannot say. */
bool svx_lock_find_holder(const svx_lock *lock, svx_lock_holder *holder);
/* Records that the locked file cannot be written, for the reason in errno. */
svx_status svx_lock_fail(const svx_lock *lock);

#endif
