/* Numbered frames, and the index of their times that ParaView reads. Rank 0 keeps the index. It is
 * replaced after each frame, so it never names a file that is missing or from another run. It also
 * names the run that owns the series, and reserves frames being written or removed. */
#include <sparvox/output.h>

#include <dirent.h>
#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/timers.h"
#include "io/fields/series_owner.h"
#include "mpi/collective.h"

enum { LONGEST_SUFFIX = 32 };

struct svx_series {
    svx_arena memory;
    svx_context *ctx;
    char path[PATH_MAX - LONGEST_SUFFIX], index[PATH_MAX];
    svx_lock *lock;

    /* On rank 0. */
    json_t *frames;  /* the name and time of each */
    size_t reserved; /* files numbered below this are frames, also those being written or removed */
    svx_series_owner owner;
};

static void frame_path(const svx_series *series, size_t frame, char path[PATH_MAX])
{
    const char *ending = strrchr(series->path, '.');
    snprintf(path, PATH_MAX, "%.*s_%04zu%s", (int)(ending - series->path), series->path, frame,
             ending);
}

static double frame_time(const svx_series *series, size_t frame)
{
    return json_number_value(json_object_get(json_array_get(series->frames, frame), "time"));
}

/* NULL if the name is not UTF-8. */
static json_t *describe_frame(const svx_series *series, size_t frame, double time)
{
    char path[PATH_MAX];
    frame_path(series, frame, path);
    return json_pack("{ss sf}", "name", basename(path), "time", time);
}

static bool is_own_index(const svx_series *series)
{
    bool own = json_is_array(series->frames);
    for (size_t frame = 0; own && frame < json_array_size(series->frames); frame++) {
        json_t *expected = describe_frame(series, frame, frame_time(series, frame));
        own = json_equal(json_array_get(series->frames, frame), expected);
        json_decref(expected);
    }
    return own;
}

static svx_status out_of_memory(const svx_series *series)
{
    return svx_fail(series->ctx, SVX_ERR_MEMORY, "out of host memory for %s", series->index);
}

/* An index of release 0.1 has no owner, and may have been killed before it listed its last frame.
 */
static bool read_owner(svx_series *series, json_t *index, svx_series_owner *owner)
{
    json_t *note = json_object_get(index, "sparvox");
    size_t listed = json_array_size(series->frames);
    const char *checkpoint = "", *settings = "";
    double reserved = (double)listed + 1;
    if (note && json_unpack(note, "{ss ss sF}", "checkpoint", &checkpoint, "settings", &settings,
                            "reserved", &reserved) != 0)
        return false;
    if (reserved < (double)listed || reserved > INT32_MAX) return false;
    series->reserved = (size_t)reserved;
    if (!note) return true;
    snprintf(owner->checkpoint, sizeof owner->checkpoint, "%s", checkpoint);
    snprintf(owner->settings, sizeof owner->settings, "%s", settings);
    return true;
}

/* Only errno tells whether Jansson failed for lack of memory or over its input. */
static svx_status read_index(svx_series *series, svx_series_owner *owner)
{
    svx_context *ctx = series->ctx;
    errno = 0;
    json_t *probe = describe_frame(series, 0, 0);
    if (!probe && errno == ENOMEM) return out_of_memory(series);
    SVX_REQUIRE(ctx, probe, "the name of the series %s must be in UTF-8", series->path);
    json_decref(probe);
    SVX_TRY(svx_file_check(ctx, series->index));
    if (access(series->index, F_OK) != 0) {
        series->frames = json_array();
        return series->frames ? SVX_OK : out_of_memory(series);
    }
    errno = 0;
    json_t *index = json_load_file(series->index, JSON_DECODE_INT_AS_REAL, NULL);
    series->frames = json_incref(json_object_get(index, "files"));
    bool is_own = is_own_index(series) && read_owner(series, index, owner);
    json_decref(index);
    /* Checked even after a success: Jansson's parser drops a character if it runs out of memory. */
    if (errno == ENOMEM) return out_of_memory(series);
    if (is_own) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_INPUT,
                    "%s is not the list of frames that Sparvox wrote under that name; remove it or "
                    "choose another name",
                    series->index);
}

static svx_status write_index(const svx_series *series)
{
    SVX_SCRATCH(scratch, series->ctx);
    json_t *index =
        json_pack("{ss sO s{ss ss sI}}", "file-series-version", "1.0", "files", series->frames,
                  "sparvox", "checkpoint", series->owner.checkpoint, "settings",
                  series->owner.settings, "reserved", (json_int_t)series->reserved);
    size_t bytes = json_dumpb(index, NULL, 0, JSON_INDENT(1));
    char *text = SVX_NEW_HOST(&scratch, char, bytes);
    bool is_whole = text && bytes > 0 && json_dumpb(index, text, bytes, JSON_INDENT(1)) == bytes;
    json_decref(index);
    if (!is_whole) return out_of_memory(series);
    return svx_file_write(series->ctx, series->index, text, bytes);
}

static bool is_file(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) == 0 && !S_ISDIR(facts.st_mode);
}

static svx_status refuse_overwrite(const svx_series *series, size_t frame)
{
    char path[PATH_MAX];
    frame_path(series, frame, path);
    if (frame < series->reserved || !is_file(path)) return SVX_OK;
    return svx_fail(series->ctx, SVX_ERR_INPUT,
                    "the series %s would overwrite %s, which is not one of its frames; choose "
                    "another name",
                    series->path, path);
}

/* Checks the whole folder at the start, so that a run does not fail days later. */
static svx_status refuse_any_overwrite(const svx_series *series)
{
    const char *name = basename(series->path);
    size_t stem = (size_t)(strrchr(name, '.') - name);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - series->path), series->path);
    DIR *entries = opendir(folder);
    if (!entries) return SVX_OK;
    svx_status status = SVX_OK;
    for (const struct dirent *entry = NULL; status == SVX_OK && (entry = readdir(entries));)
        if (strncmp(entry->d_name, name, stem) == 0 && entry->d_name[stem] == '_')
            status = refuse_overwrite(series, strtoull(entry->d_name + stem + 1, NULL, 10));
    closedir(entries);
    return status;
}

/* ParaView would group frames that were left behind with the new ones. */
static svx_status drop_frames(svx_series *series, double until)
{
    size_t kept = json_array_size(series->frames);
    while (kept > 0 && frame_time(series, kept - 1) > until)
        json_array_remove(series->frames, --kept);
    if (kept == series->reserved) return SVX_OK;
    SVX_TRY(write_index(series));
    char path[PATH_MAX];
    for (size_t frame = kept; frame < series->reserved; frame++) {
        frame_path(series, frame, path);
        SVX_TRY(svx_lock_check(series->ctx));
        if (is_file(path) && unlink(path) != 0)
            return svx_fail(series->ctx, SVX_ERR_OUTPUT, "cannot remove %s: %s", path,
                            strerror(errno));
    }
    series->reserved = kept;
    return write_index(series);
}

static svx_status take_up(svx_series *series, double until)
{
    SVX_TRY(svx_series_owner_of_run(series->ctx, series->index, &series->owner));
    svx_series_owner earlier = series->owner;
    SVX_TRY(read_index(series, &earlier));
    SVX_TRY(svx_series_owner_check(series->ctx, series->index, &series->owner, &earlier,
                                   until == -INFINITY));
    SVX_TRY(refuse_any_overwrite(series));
    return drop_frames(series, until);
}

static svx_status open_series(svx_context *ctx, const char *path, double until, svx_series **out)
{
    SVX_TRY(svx_output_check(ctx, path));
    SVX_REQUIRE(ctx, strlen(path) < sizeof(*out)->path, "the path of the series is too long");
    SVX_REQUIRE(ctx, !isnan(until), "the time at which a series goes on cannot be NaN");
    svx_arena memory = svx_arena_on(ctx);
    svx_series *series = *out = SVX_NEW_HOST(&memory, svx_series, 1);
    SVX_TRY(memory.status);
    *series = (svx_series){.memory = memory, .ctx = ctx};
    snprintf(series->path, sizeof series->path, "%s", path);
    snprintf(series->index, sizeof series->index, "%s.series", path);
    SVX_TRY(svx_lock_take(ctx, series->index, 0, &series->lock));
    return ctx->rank == 0 ? take_up(series, until) : SVX_OK;
}

svx_status svx_series_open(svx_context *ctx, const char *path, double until, svx_series **out)
{
    svx_series *series = NULL;
    svx_status status = svx_agree(ctx, open_series(ctx, path, until, &series));
    if (status != SVX_OK) svx_series_close(series);
    *out = status == SVX_OK ? series : NULL;
    return status;
}

static svx_status reserve_frame(svx_series *series, double time)
{
    SVX_TRY(svx_lock_check(series->ctx));
    SVX_TRY(drop_frames(series, nextafter(time, -INFINITY)));
    SVX_TRY(refuse_overwrite(series, series->reserved));
    series->reserved++;
    return write_index(series);
}

static svx_status add_frame(svx_series *series, double time, const svx_grid *grid, size_t count,
                            const svx_output_array *arrays)
{
    svx_context *ctx = series->ctx;
    SVX_REQUIRE(ctx, isfinite(time), "the time of a frame must be finite, not %g", time);
    if (ctx->rank == 0) SVX_TRY(reserve_frame(series, time));
    uint64_t frame = json_array_size(series->frames);
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_U64, 1, &frame));
    char path[PATH_MAX];
    frame_path(series, frame, path);
    SVX_TRY(svx_output_write(grid, path, count, arrays));
    if (ctx->rank != 0) return SVX_OK;
    if (json_array_append_new(series->frames, describe_frame(series, frame, time)) != 0)
        return out_of_memory(series);
    return write_index(series);
}

svx_status svx_series_add(svx_series *series, double time, const svx_grid *grid, size_t count,
                          const svx_output_array *arrays)
{
    SVX_TIMED(series->ctx, SVX_WRITING);
    return svx_agree(series->ctx, add_frame(series, time, grid, count, arrays));
}

void svx_series_close(svx_series *series)
{
    if (!series) return;
    svx_lock_release(series->lock);
    json_decref(series->frames);
    svx_arena_release(&series->memory);
}
