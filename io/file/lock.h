/* The library's side of svx_lock. docs/reference/checkpoints.md has the rules.
 *
 * A run that has lost a lock may still be running, and may be frozen at any line. So a writer first
 * names its draft, then checks its locks, and then renames; and whoever takes over first replaces
 * the lock, and then removes the old holder's drafts. One of the check and the rename must fail. */
#ifndef SVX_IO_FILE_LOCK_H
#define SVX_IO_FILE_LOCK_H

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include <sparvox/checkpointer.h>
#include <sparvox/output.h>

#include "core/context.h"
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
    const svx_checkpoint_plan *plan; /* if it guards the file of a checkpointer */

    /* On rank 0. */
    int descriptor;
    ino_t inode;
    svx_lock_holder displaced; /* zeros if there was none */
    bool is_beating;
    pthread_t heartbeat;
    int ending;          /* an eventfd, which stops the heartbeat */
    atomic_bool is_lost; /* the heartbeat has found it taken over */
};

void svx_lock_register(svx_lock *lock);
void svx_lock_unregister(const svx_lock *lock);
/* The next of the locks of `ctx`, or with NULL the first. Only its own thread removes those. */
svx_lock *svx_lock_next(const svx_context *ctx, const svx_lock *previous);
/* Reads the lock file; zeros if there is none. False if the file system cannot say. */
bool svx_lock_find_holder(const svx_lock *lock, svx_lock_holder *holder);
/* Records that the locked file cannot be written, for the reason in errno. */
svx_status svx_lock_fail(const svx_lock *lock);

/* The number of the run whose locks `ctx` holds, or else, as for NULL, a new one. Never 0. */
uint32_t svx_lock_run(const svx_context *ctx);
/* Passes on an agreed `status`, but blames a failure on a lost lock if there is one. Collective. */
svx_status svx_lock_explain(svx_context *ctx, svx_status status);
/* The plan of the newest lock of `ctx` that has one, or NULL. */
const svx_checkpoint_plan *svx_lock_find_plan(const svx_context *ctx);

#endif
