#include "io/fields/series_owner.h"

#include <ctype.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "io/checkpoint/attributes.h"
#include "io/file/lock.h"
#include "io/file/output_file.h"

/* A sum, so that the order of the settings does not matter. */
static uint64_t hash_settings(const svx_checkpoint_plan *plan)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < plan->attribute_count; i++) {
        const svx_attribute *a = &plan->attributes[i];
        if (a->kind != SVX_STATE)
            sum += XXH64(a->values, svx_attribute_bytes(*a), XXH64(a->name, strlen(a->name), 0));
    }
    return sum;
}

/* `real` is the absolute path of the folder, with a final slash. */
static svx_status locate(svx_context *ctx, const char *path, svx_output_file *file,
                         char real[PATH_MAX + 1])
{
    SVX_TRY(svx_output_file_choose_names(ctx, path, file));
    if (!realpath(file->folder, real)) return svx_output_file_fail(file);
    if (real[1]) memcpy(real + strlen(real), "/", sizeof "/");
    return SVX_OK;
}

/* JSON takes only UTF-8, and a name need not be. */
static void append_escaped(svx_series_owner *owner, const char *text)
{
    size_t used = strlen(owner->checkpoint);
    for (const unsigned char *c = (const unsigned char *)text;
         *c && used + sizeof "%XX" < sizeof owner->checkpoint; c++)
        used +=
            (size_t)sprintf(owner->checkpoint + used, *c > '~' || *c == '%' ? "%%%02X" : "%c", *c);
}

static void unescape(const char *text, char *out)
{
    for (; *text; text++) {
        bool is_escape =
            *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        *out++ = (char)(is_escape ? strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text);
        if (is_escape) text += 2;
    }
    *out = '\0';
}

/* The path is relative, so that a run's files may move or be copied together. */
svx_status svx_series_owner_of_run(svx_context *ctx, const char *index, svx_series_owner *owner)
{
    const svx_checkpoint_plan *plan = svx_lock_find_plan(ctx);
    *owner->checkpoint = *owner->settings = '\0';
    if (!plan) return SVX_OK;
    svx_output_file file;
    char from[PATH_MAX + 1], to[PATH_MAX + 1];
    SVX_TRY(locate(ctx, index, &file, from));
    SVX_TRY(locate(ctx, plan->path, &file, to));
    size_t common = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        if (from[i] == '/') common = i + 1;
    for (const char *c = from + common; *c; c++)
        if (*c == '/') append_escaped(owner, "../");
    append_escaped(owner, to + common);
    append_escaped(owner, basename(file.target));
    snprintf(owner->settings, sizeof owner->settings, "%016" PRIx64, hash_settings(plan));
    return SVX_OK;
}

/* A checkpoint that is gone was moved, or was removed in order to start afresh. */
svx_status svx_series_owner_check(svx_context *ctx, const char *index, const svx_series_owner *ours,
                                  const svx_series_owner *theirs, bool is_new)
{
    if (*theirs->checkpoint && strcmp(theirs->checkpoint, ours->checkpoint) != 0) {
        svx_output_file file;
        char path[PATH_MAX + 1 + sizeof theirs->checkpoint];
        SVX_TRY(locate(ctx, index, &file, path));
        unescape(theirs->checkpoint, path + strlen(path));
        if (access(path, F_OK) == 0)
            return svx_fail(ctx, SVX_ERR_INPUT,
                            "%s belongs to the run whose checkpoint is %s; go on with that one, "
                            "remove it, or choose another name for the frames",
                            index, path);
    }
    if (is_new || strcmp(theirs->settings, ours->settings) == 0) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_INPUT,
                    "%s belongs to another run, which had %s; name the series that this run began "
                    "with, or a new one",
                    index, *theirs->settings ? "other settings" : "no checkpoint");
}
