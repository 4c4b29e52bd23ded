/* The file of --csv, as a cache of results. Each row has a key by which a later run finds it: a
 * hash of the image's name and contents, the settings, any cube, and the axis. A batch also keeps a
 * manifest, FILE.files, with a key for each file that it has written for an image. Local to the
 * rank. */
#ifndef SVX_CLI_BATCH_RESULT_CACHE_H
#define SVX_CLI_BATCH_RESULT_CACHE_H

#include <limits.h>

#include <sparvox/output.h>

#include "cli/batch/results.h"
#include "cli/files/csv.h"

typedef struct cli_cache {
    const cli_study *study;
    svx_context *job; /* of all ranks, which holds the lock */
    cli_message loss; /* why the lock is gone, once that is noticed */
    cli_csv csv, manifest;
    char manifest_path[PATH_MAX];
    json_t *earlier; /* the rows of both found on opening, by key; NULL unless it is open */
    char *settings;
    const char *hashed_path; /* the latest image, and the hash of its contents */
    uint64_t contents;
} cli_cache;

/* Refuses a second copy of the study, and a folder that the ranks do not share. Other studies may
 * use the same file meanwhile. Collective. */
bool cli_cache_lock(const cli_study *study, svx_lock **lock);
/* False once another run has taken the lock. The cache then takes no more rows. Prints nothing. */
bool cli_cache_has_lock(cli_cache *cache);

/* Without --csv the cache stays closed, finds nothing and takes nothing. */
bool cli_cache_open(const cli_study *study, svx_context *job, cli_cache *cache);
void cli_cache_close(cli_cache *cache);

/* A hash of a file or, with the `header` of its image, also of the files that hold the samples. */
uint64_t cli_fingerprint(const char *path, const svx_image_header *header);
/* Precedes the calls below for the samples of that image. */
void cli_cache_note_image(cli_cache *cache, const char *path, const svx_image *image);
/* Whether an earlier run left that result. If so, fills in its values and warnings. */
bool cli_cache_find(cli_cache *cache, cli_result *result);
/* A failure is said and sets the exit status, but the run goes on: its results are still printed.
 */
void cli_cache_add(cli_cache *cache, const cli_result *result);

/* Whether the sample's own files all hold what an earlier batch wrote for the same request. */
bool cli_cache_find_files(cli_cache *cache, const cli_sample *sample);
void cli_cache_add_files(cli_cache *cache, const cli_sample *sample);

#endif
