/* The library's side of svx_lock. docs/reference/checkpoints.md has the rules.
 *
 * A run that has lost a lock may still be running, and may be frozen at any line. So a writer first
 * names its draft, then checks its locks, and then renames; and whoever takes over first replaces
 * the lock, and then removes the old holder's drafts. One of the check and the rename must fail. */
#ifndef SVX_IO_FILE_LOCK_H
#define SVX_IO_FILE_LOCK_H

#include <sparvox/checkpointer.h>
#include <sparvox/output.h>

/* The number of the run whose locks `ctx` holds, or else, as for NULL, a new one. Never 0. */
uint32_t svx_lock_run(const svx_context *ctx);
/* Whether the heartbeat has found it taken over. It looks at no file. Accepts NULL. */
bool svx_lock_is_lost(const svx_lock *lock);
/* Passes on an agreed `status`, but blames a failure on a lost lock if there is one. Collective. */
svx_status svx_lock_explain(svx_context *ctx, svx_status status);

/* Records that the lock guards a checkpointer's file. Borrows `plan`. */
void svx_lock_note_plan(svx_lock *lock, const svx_checkpoint_plan *plan);
/* The plan of the newest such lock of `ctx`, or NULL. */
const svx_checkpoint_plan *svx_lock_find_plan(const svx_context *ctx);

#endif
