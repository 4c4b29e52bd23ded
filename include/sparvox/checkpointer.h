/* sparvox/checkpointer.h: when a run saves and resumes. See docs/reference/checkpoints.md. */
#ifndef SVX_CHECKPOINTER_H
#define SVX_CHECKPOINTER_H

#include <sparvox/checkpoint.h>

SVX_BEGIN_DECLS

/** The exit status of a program that saved and stopped early, and should be run again. */
enum { SVX_EXIT_STOPPED = 75 };

/** Set its members by name. Zero means never. Steps and seconds count from the checkpointer's
 * creation, so each run gets its own allowance. */
typedef struct svx_checkpoint_plan {
    const char *path; /**< With NULL nothing is saved or resumed, and signals are left alone. */
    size_t attribute_count;
    const svx_attribute *attributes;
    int64_t every_steps, max_steps;
    double every_seconds;
    double max_seconds; /**< Stops once another step and a save might exceed this time. */
} svx_checkpoint_plan;

typedef struct svx_checkpointer svx_checkpointer;

typedef enum svx_advice { SVX_GO_ON, SVX_SAVE, SVX_SAVE_AND_STOP } svx_advice;

/** From now on SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2 and SIGXCPU ask the process's
 * checkpointers to stop, instead of killing it. An ignored SIGHUP or SIGINT stays so, and a second
 * SIGINT kills. Creating a checkpointer does this too; call it first thing in main to cover the
 * start as well. */
SVX_API void svx_catch_stop_signals(void);

/** Locks the file until it is destroyed. Fails at once if another run has it (SVX_ERR_INPUT), or
 * not all ranks could write it. Collective. Borrows the plan's path and attributes. On failure
 * `*out` is NULL. */
SVX_API svx_status svx_checkpointer_create(svx_context *ctx, const svx_checkpoint_plan *plan,
                                           svx_checkpointer **out);

/** Loads the file and its attributes. If there is none yet, `*grid` is NULL. Collective. */
SVX_API svx_status svx_checkpointer_resume(svx_checkpointer *checkpointer, svx_grid **grid);

/** Call it once after each step. All ranks get the same advice, whichever saw a signal. Collective.
 */
SVX_API svx_advice svx_checkpointer_advise(svx_checkpointer *checkpointer);

/** Saves the grid and the attributes' present values. Collective. */
SVX_API svx_status svx_checkpointer_save(svx_checkpointer *checkpointer, const svx_grid *grid);
SVX_API void svx_checkpointer_destroy(svx_checkpointer *checkpointer); /**< Accepts NULL. */

SVX_END_DECLS
#endif
