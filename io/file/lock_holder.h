/* What a lock file says of the run that holds it, and whether that run is still there. */
#ifndef SVX_IO_FILE_LOCK_HOLDER_H
#define SVX_IO_FILE_LOCK_HOLDER_H

#include "io/file/words.h"

/* A holder touches its file this often. */
enum { SVX_HEARTBEAT_SECONDS = 1 };

/* The words have no spaces, and are "-" where there is nothing to say. */
typedef struct svx_lock_holder {
    uint32_t run; /* tells runs apart, and is in the names of their drafts; 0 if it is unknown */
    int process, restarts;
    char host[72], cluster[72], job[24];
    char kernel[40]; /* the boot id, if the run also has an flock on the file */
} svx_lock_holder;

/* Makes this process the holder of the new file that is open as `descriptor`. Sets errno. */
bool svx_lock_holder_write(int descriptor, uint32_t run);
/* All zeros unless the file is whole. */
svx_lock_holder svx_lock_holder_read(int descriptor);

/* Whether it is an earlier start of this process's Slurm job, which may still be running. */
bool svx_lock_holder_is_requeued(const svx_lock_holder *holder);
/* Whether the holder of `name` in `folder`, which is open as `descriptor`, has died or is requeued.
 * Finding out may take some seconds. */
bool svx_lock_holder_gives_way(int folder, const char *name, int descriptor);

/* Such as " (process 7 on node2, Slurm job 31)", or nothing. */
svx_words svx_lock_holder_in_words(const svx_lock_holder *holder);

#endif
