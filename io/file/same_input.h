/* Making sure that all ranks read the same bytes, where each node may have a copy of its own.
 * These are collective, and do nothing on one rank. */
#ifndef SVX_IO_FILE_SAME_INPUT_H
#define SVX_IO_FILE_SAME_INPUT_H

#include "core/context.h"

struct svx_image_layout;

/* SVX_ERR_INPUT, naming two hosts, unless all ranks have the same `digest` of `path`. */
svx_status svx_require_same_digest(svx_context *ctx, const char *path, uint64_t digest);

/* A file that the ranks share is not read. Copies are hashed, each by the ranks that see it. */
svx_status svx_require_same_file(svx_context *ctx, const char *path);
/* Likewise for `path` and every file that svx_slice_file names. */
svx_status svx_image_require_same(svx_context *ctx, const char *path,
                                  const struct svx_image_layout *layout);

#endif
