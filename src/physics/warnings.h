/* The warnings of a solve, and the checks behind them. A scan's are in src/grid/scan_warnings.h. */
#ifndef SVX_PHYSICS_WARNINGS_H
#define SVX_PHYSICS_WARNINGS_H

#include <sparvox/sample.h>

#include "src/grid/grid.h"

typedef enum svx_warning_kind {
    SVX_WARN_UNEVEN_SAMPLE,
    SVX_WARN_SHORT_Z, /* and so on, by axis */
    SVX_WARN_SHORT_Y,
    SVX_WARN_SHORT_X,
    SVX_WARN_SINGLE_SLICE,
    SVX_WARN_SEAM,
    SVX_WARN_FASTER_FLUID,
    SVX_WARN_NARROW_THROATS,
    SVX_WARN_MASS_BALANCE,
    SVX_WARNING_KINDS
} svx_warning_kind;

/* Adds it, unless it is there. */
void svx_warn(svx_warnings *warnings, svx_warning_kind kind);

/* Those that hold for any solve on the grid. Collective. */
svx_status svx_warn_of_sample(svx_warnings *warnings, const svx_grid *grid);
/* Those of a solve between faces across the `axes`, which has a bit for each. Local. */
void svx_warn_of_axes(svx_warnings *warnings, const svx_grid *grid, unsigned axes);
/* For a grid that is periodic along every axis. Collective. */
svx_status svx_warn_of_seams(svx_warnings *warnings, const svx_grid *grid);

#endif
