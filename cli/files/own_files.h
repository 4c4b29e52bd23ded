/* The files that a sample has of its own, gathered while it is solved. The calls come in this
 * order, and do nothing for a file that was not asked for. All but the first and the last are
 * collective. */
#ifndef SVX_CLI_FILES_OWN_FILES_H
#define SVX_CLI_FILES_OWN_FILES_H

#include <sparvox/output.h>

#include "cli/batch/study.h"
#include "cli/report/pictures.h"

typedef struct cli_own_files {
    const cli_study *study;
    const cli_sample *sample;
    cli_pictures pictures; /* for the report; the caller frees them */
    size_t count;          /* of the arrays for --output */
    svx_output_array arrays[6];
    char names[6][SVX_MAX_NAME + 1];
} cli_own_files;

/* Adds to `job` the fields that they will need. */
void cli_own_files_size_up(const cli_own_files *files, svx_job *job);

/* The preview, and the report's slices of the image. */
svx_status cli_own_files_draw(cli_own_files *files, const svx_image *image,
                              const svx_selection *selection);

/* Before an axis is solved, so that a system that defeats the solver can still be looked at. */
svx_status cli_own_files_export(const cli_own_files *files, const void *solver, int axis,
                                json_t *result);
/* Makes the fields that the solve is to fill. */
svx_status cli_own_files_ask(cli_own_files *files, svx_grid *grid, int axis, cli_extras *extras);
/* After it: draws them, and keeps those that are to be written. */
svx_status cli_own_files_take(cli_own_files *files, int axis, const cli_extras *extras);

svx_status cli_own_files_write_fields(const cli_own_files *files, const svx_grid *grid);
/* The profiles and the report. A failure is said, and sets this rank's exit status. */
bool cli_own_files_write_texts(const cli_own_files *files, const json_t *outcome);

#endif
