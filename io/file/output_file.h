/* A file that is written as a draft, and renamed once it is whole and on disk. Local. */
#ifndef SVX_IO_FILE_OUTPUT_FILE_H
#define SVX_IO_FILE_OUTPUT_FILE_H

#include <limits.h>

#include "core/context.h"

typedef struct svx_output_file {
    svx_context *ctx;
    const char *path;
    int descriptor;
    char target[PATH_MAX]; /* `path` with its links followed */
    char folder[PATH_MAX], draft[PATH_MAX + 64];
    bool draft_has_name;
} svx_output_file;

/* Borrows `path`. After success, svx_output_file_end must follow. */
svx_status svx_output_file_begin(svx_context *ctx, const char *path, svx_output_file *file);
/* The same for a draft that others open by its name. Removes those that killed runs have left. */
svx_status svx_output_file_begin_named(svx_context *ctx, const char *path, svx_output_file *file);
/* Fills in the names alone, and fails for a `path` that cannot be replaced. */
svx_status svx_output_file_choose_names(svx_context *ctx, const char *path, svx_output_file *file);
/* Counts the drafts that a `run` (see svx_lock_run) has in `folder`, and can remove them. */
size_t svx_output_file_find_drafts(const char *folder, uint32_t run, bool remove);
/* Claims room on the disk for the first `bytes`, where the file system can. */
svx_status svx_output_file_reserve(const svx_output_file *file, int64_t bytes);
svx_status svx_output_file_put(const svx_output_file *file, int64_t offset, const void *contents,
                               size_t bytes);
/* Puts the file in place if the writing `status` is SVX_OK and the context still has its locks.
 * Otherwise discards it. */
svx_status svx_output_file_end(svx_output_file *file, svx_status status);
/* The draft's name within its folder. */
const char *svx_output_file_draft_name(const svx_output_file *file);
/* Records that the file cannot be written, for the reason in errno. */
svx_status svx_output_file_fail(const svx_output_file *file);

#endif
