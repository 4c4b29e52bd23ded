/* A temporary folder that all ranks share. It goes when the program ends. */
#ifndef SVX_TESTS_FOLDER_H
#define SVX_TESTS_FOLDER_H

#include "support/test.h"

/* The path of `name` in the folder, which lasts until the test ends. Collective. */
const char *folder_path(svx_context *ctx, const char *name);
/* How many of the folder's names match a shell pattern. Collective. */
size_t folder_count(svx_context *ctx, const char *pattern);
/* Rank 0 writes the file, and all wait for it. */
void folder_write(svx_context *ctx, const char *path, const void *bytes, size_t count);
/* The whole file and a NUL, until the test ends. `count` may be NULL. */
char *folder_read(const char *path, size_t *count);

#endif
