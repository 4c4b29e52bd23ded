/* The warnings about a scan itself, which are the same from its image and from its grid. */
#ifndef SVX_GRID_SCAN_WARNINGS_H
#define SVX_GRID_SCAN_WARNINGS_H

#include <sparvox/sample.h>

#include "src/grid/plug_detection.h"
#include "src/grid/scan_facts.h"

enum { SVX_SCAN_WARNINGS = 2 }; /* the most that one scan gets from here */

/* Adds a static `text`, unless it is there. It may not hold a "|", the separator in CSV files. */
void svx_warnings_add(svx_warnings *warnings, const char *text);
void svx_warn_of_edges(svx_warnings *warnings, svx_edges_source edges);
void svx_warn_of_plug(svx_warnings *warnings, const svx_thumbnail *thumbnail);

#endif
