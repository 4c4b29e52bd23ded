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

/* Each step reaches the CSV file and the series before any checkpoint of it is saved, so a resumed
 * run only has to drop what came later. */
typedef struct cli_diffuse_run {
    cli_session *session;
    cli_diffuse_request request;
    cli_scan scan;
    double read_seconds;
    svx_warnings of_image;

    svx_grid *grid;
    svx_field *concentration;
    svx_transient *transient;
    svx_transient_state state;
    bool is_resumed, finished;
    int64_t resumed_at_step;

    svx_checkpointer *checkpointer;
    cli_diffuse_attributes attributes;
    bool began_in_0_1;  /* its checkpoints say nothing of the files below */
    uint64_t csv_place; /* from cli_diffuse_place_csv; it is saved with the state */
    uint64_t settings;  /* a hash of the attributes that are not state */

    svx_lock *csv_lock;
    cli_csv csv;
    svx_series *series;
    int64_t framed_steps; /* at this run's latest frame */
} cli_diffuse_run;

/* Fills in the attributes, which point into the run. */
void cli_diffuse_list_attributes(cli_diffuse_run *run);
/* Completes them and `settings`, from the checksum of the image's selected voxels. */
void cli_diffuse_note_image(cli_diffuse_run *run, uint64_t checksum);

/* Refuses files that would overwrite the image or each other, and an unusable --output. */
bool cli_diffuse_check_files(const cli_diffuse_request *request);
/* A hash of the CSV file's path relative to the checkpoint's folder; 0 if the run lacks either. */
uint64_t cli_diffuse_place_csv(const cli_diffuse_request *request);
/* These two refuse the files of another run. Call them on rank 0 only. The CSV rows to keep
 * are counted in `*kept`. */
bool cli_diffuse_check_csv(const cli_diffuse_run *run, size_t *kept);
bool cli_diffuse_check_series(const cli_diffuse_run *run);

/* A run without a checkpoint marks its CSV and its first frame, on rank 0, so that a repeat of it
 * may replace them. */
void cli_diffuse_mark_csv(const cli_diffuse_run *run);
void cli_diffuse_mark_series(const cli_diffuse_run *run);

/* Starts the CSV file and the series anew or, in a resumed run, cuts them back to its state. */
bool cli_diffuse_record_open(cli_diffuse_run *run);
/* Updates `csv_place`, and returns whether it has changed. It cannot fail. */
bool cli_diffuse_record_locate(cli_diffuse_run *run);
bool cli_diffuse_record_row(cli_diffuse_run *run);
bool cli_diffuse_record_frame(cli_diffuse_run *run); /* unless this step has one */

/* The columns of the CSV file, which end in NULL, and their values from `time` on. */
extern const char *const cli_diffuse_columns[];
json_t *cli_diffuse_state_as_json(const svx_transient_state *state);
/* The warnings about the image and the run so far, as a list. */
json_t *cli_diffuse_warnings(const cli_diffuse_run *run);
bool cli_diffuse_report(const cli_diffuse_run *run);

#endif
