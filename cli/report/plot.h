/* A plot as SVG, which stands alone or inside a page. */
#ifndef SVX_CLI_REPORT_PLOT_H
#define SVX_CLI_REPORT_PLOT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* How a curve is drawn. They combine. */
enum { CLI_LINE = 1, CLI_DASHED = 2, CLI_DOTS = 4, CLI_FAINT = 8 };
enum { CLI_GREY = 3, CLI_FIRST_PHASE, CLI_MOST_CURVES = 16 };

typedef struct cli_plot_axis {
    const char *label;             /* "_" begins a subscript */
    bool is_logarithmic, is_whole; /* the latter: it has no tick between whole numbers */
    const double *ticks;           /* NULL for round numbers */
    size_t tick_count;
} cli_plot_axis;

typedef struct cli_curve {
    const char *label; /* NULL keeps it out of the legend */
    int colour;        /* an axis, CLI_GREY, or CLI_FIRST_PHASE plus a phase */
    unsigned style;
    json_t *points;
} cli_curve;

typedef struct cli_plot {
    cli_plot_axis x, y;
    int width; /* in pixels; 0 for a third of a page */
    size_t count;
    cli_curve curves[CLI_MOST_CURVES];
} cli_plot;

const char *cli_plot_colour(int colour);

void cli_plot_curve(cli_plot *plot, const char *label, int colour, unsigned style);
/* Extends the latest curve, with a bar that reaches `spread` up and down, though the scale does
 * not go below 0 for it. A NaN leaves a gap. */
void cli_plot_point(cli_plot *plot, double x, double y, double spread);
/* Prints the plot, and frees its curves. */
void cli_plot_end(cli_plot *plot, FILE *out);

#endif
