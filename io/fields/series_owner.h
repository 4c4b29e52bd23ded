/* Which run a series belongs to. Local to the rank. */
#ifndef SVX_IO_FIELDS_SERIES_OWNER_H
#define SVX_IO_FIELDS_SERIES_OWNER_H

#include <limits.h>

#include "core/context.h"

/* Both are empty for a run without a checkpointer. */
typedef struct svx_series_owner {
    char checkpoint[3 * PATH_MAX]; /* from the series' folder, with %XX for bytes past ASCII */
    char settings[17];             /* a hash of that checkpointer's */
} svx_series_owner;

/* Describes the present run as the owner of the series whose list of frames is `index`. */
svx_status svx_series_owner_of_run(svx_context *ctx, const char *index, svx_series_owner *owner);
/* SVX_ERR_INPUT unless `ours` may go on with a series of `theirs`, or, if `is_new`, replace it. */
svx_status svx_series_owner_check(svx_context *ctx, const char *index, const svx_series_owner *ours,
                                  const svx_series_owner *theirs, bool is_new);

#endif
