/* The files that a sample has of its own, gathered while it is solved. The calls come in this
 * order, and do nothing for a file that was not asked for. All but the first and the last are
 * collective. */
#ifndef SVX_CLI_FILES_SAMPLE_FILES_H
#define SVX_CLI_FILES_SAMPLE_FILES_H

#include <sparvox/output.h>

#include "cli/batch/results.h"
#include "cli/report/pictures.h"

typedef struct cli_sample_files {
    const cli_study *study;
    const cli_sample *sample;
    cli_pictures pictures; /* for the report; the caller frees them */
    size_t count;          /* of the arrays for --output */
    svx_output_array arrays[6];
    char names[6][SVX_MAX_NAME + 1];
} cli_sample_files;

/* Adds to `job` the fields that they will need. */
void cli_sample_files_add_memory(const cli_sample_files *files, svx_job *job);

/* The preview, and the report's slices of the image. */
svx_status cli_sample_files_draw(cli_sample_files *files, const svx_image *image,
                                 const svx_selection *selection);

/* Writes the matrix before its axis is solved, so that it is there even if the solve fails. */
svx_status cli_sample_files_export(const cli_sample_files *files, const svx_property_solver *solver,
                                   int axis);
/* Makes the fields that the solve is to fill. */
svx_status cli_sample_files_make_fields(cli_sample_files *files, svx_grid *grid, int axis,
                                        svx_property_extras *extras);
/* After the solve: draws the fields for the report, and keeps those that are to be written. */
svx_status cli_sample_files_use_fields(cli_sample_files *files, const svx_grid *grid, int axis,
                                       const svx_property_extras *extras);

svx_status cli_sample_files_write_fields(const cli_sample_files *files, const svx_grid *grid);
/* The profiles and the report. A failure is said, and sets this rank's exit status. */
bool cli_sample_files_write_texts(const cli_sample_files *files, cli_outcome *outcome);

#endif
