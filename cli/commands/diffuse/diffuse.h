/* The parts of sparvox diffuse. A call that returns false has stopped the session on all ranks. */
#ifndef SVX_CLI_COMMANDS_DIFFUSE_DIFFUSE_H
#define SVX_CLI_COMMANDS_DIFFUSE_DIFFUSE_H

#include <sparvox/checkpointer.h>
#include <sparvox/output.h>
#include <sparvox/transient.h>

#include "cli/files/csv.h"
#include "cli/input.h"

#define CLI_CONCENTRATION "concentration"
#define CLI_FLUX "flux"
#define CLI_WALLS_ATTRIBUTE "--walls" /* a checkpoint without it is of a run from release 0.1 */

typedef struct cli_diffuse_request {
    cli_input input; /* its phases are sorted, and include the reacting solids */
    double surface_rate[SVX_MAX_PHASES], storage[SVX_MAX_PHASES];
    svx_transient_problem problem;
    double initial, until;
    double dt; /* 0 for the steps that the library suggests */
    int64_t whole_steps;
    double short_step; /* what the whole steps leave of `until`; mostly 0 */
    svx_checkpoint_plan plan;
    const char *csv, *output, *only_field;
    int64_t output_every;
    bool overwrites;       /* a new run may replace the files of an earlier one */
    bool has_output_every; /* the default changes with `until` */
} cli_diffuse_request;

bool cli_diffuse_parse(cli_session *session, int argc, char **argv, cli_diffuse_request *request);
/* Sets `whole_steps`, `short_step` and the default `output_every`. */
void cli_diffuse_count_steps(cli_diffuse_request *request, const svx_transient *transient);
/* The length and the end of the whole step that follows `steps` others. */
void cli_diffuse_next_step(const cli_diffuse_request *request, const svx_transient *transient,
                           int64_t steps, double *dt, double *end);

/* What a checkpoint holds beside the grid: the state, and all that decides the answer. */
typedef struct cli_diffuse_attributes {
    size_t count, count_in_0_1; /* release 0.1 saved only so many of the first */
    svx_attribute list[32];
    char image[128], phases[SVX_MAX_PHASES * 96], surfaces[SVX_MAX_PHASES * 96], faces[256];
    char porosities[SVX_MAX_PHASES * 96], outside[SVX_MAX_PHASES * 96];
    cli_spelling crop, cylinder;
} cli_diffuse_attributes;

/* The attributes point into `request`, `state` and `csv_place`. */
void cli_diffuse_list_attributes(cli_diffuse_request *request, svx_transient_state *state,
                                 uint64_t *csv_place, cli_diffuse_attributes *attributes);
/* Adds the attribute that identifies the image, from the checksum of its selected voxels. */
void cli_diffuse_note_image(const cli_input *input, uint64_t checksum,
                            cli_diffuse_attributes *attributes);

/* A hash of the attributes that are settings, and not state. */
uint64_t cli_diffuse_hash_settings(const cli_diffuse_attributes *attributes);

/* The CSV and the series. Each step reaches the disk before any checkpoint of it, so a resumed run
 * only has to drop what came later. */
typedef struct cli_diffuse_record {
    const cli_diffuse_request *request;
    const svx_transient *transient; /* for its warnings */
    svx_warnings of_image;
    bool began_in_0_1;  /* its checkpoints say nothing of these files */
    uint64_t csv_place; /* from cli_diffuse_place_csv; it is saved with the state */
    uint64_t settings;  /* from cli_diffuse_hash_settings */
    svx_lock *csv_lock;
    cli_csv csv;
    svx_series *series;
} cli_diffuse_record;

/* Refuses files that would overwrite the image or each other, and an unusable --output. */
bool cli_diffuse_check_files(const cli_diffuse_request *request);
/* A hash of the CSV file's path relative to the checkpoint's folder; 0 if the run lacks either. */
uint64_t cli_diffuse_place_csv(const cli_diffuse_request *request);
/* These two refuse the files of another run. Call them on rank 0 only. `*kept` becomes the number
 * of CSV rows to keep. */
bool cli_diffuse_check_csv(const cli_diffuse_record *record, const svx_transient_state *state,
                           bool resumed, size_t *kept);
bool cli_diffuse_check_series(const cli_diffuse_record *record, bool resumed);

/* A run without a checkpoint marks its CSV and its first frame, on rank 0, so that a repeat of it
 * may replace them. */
void cli_diffuse_mark_csv(const cli_diffuse_record *record);
void cli_diffuse_mark_series(const cli_diffuse_record *record);

/* The warnings about the image and the run so far, as a list. */
json_t *cli_diffuse_warnings(const cli_diffuse_record *record, const svx_transient_state *state);
bool cli_diffuse_record_lock(cli_diffuse_record *record);
/* Starts the files anew or, if `resumed`, cuts them back to `state`. */
bool cli_diffuse_record_open(cli_diffuse_record *record, const svx_transient_state *state,
                             bool resumed);
/* Updates `csv_place`, and returns whether it has changed. It cannot fail. */
bool cli_diffuse_record_locate(cli_diffuse_record *record);
bool cli_diffuse_record_row(cli_diffuse_record *record, const svx_transient_state *state);
bool cli_diffuse_record_frame(cli_diffuse_record *record, const svx_transient_state *state,
                              svx_grid *grid, svx_transient *transient, svx_field *concentration);
void cli_diffuse_record_close(cli_diffuse_record *record);

/* The columns of the CSV file, which end in NULL, and their values from `time` on. */
extern const char *const cli_diffuse_columns[];
json_t *cli_diffuse_state_as_json(const svx_transient_state *state);

typedef struct cli_diffuse_outcome {
    svx_transient_state state;
    int64_t resumed_at_step;
    bool finished;
    uint64_t checksum;
    json_t *warnings;
} cli_diffuse_outcome;

void cli_diffuse_report(const cli_diffuse_request *request, const cli_diffuse_outcome *outcome);

#endif
