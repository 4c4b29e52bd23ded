#include "cli/report/plot.h"

#include <math.h>
#include <string.h>

#include "cli/report/html.h"

enum { HEIGHT = 280, USUAL_WIDTH = 340, LEFT = 62, RIGHT = 14, TOP = 30, BOTTOM = 44 };
enum { MOST_TICKS = 32, LEGEND_Y = 12, LEGEND_LINE = 15 };

/* Where the values along one axis fall on the page. */
typedef struct scale {
    const cli_plot_axis *axis;
    double low, high; /* logarithms, on such an axis */
    double from, to;  /* in pixels */
    bool has_powers;  /* the ticks are written as such */
    size_t count;
    double ticks[MOST_TICKS];
} scale;

typedef struct point {
    double x, y, spread;
} point;

/* The colours of Okabe and Ito, which the colour-blind can tell apart. */
const char *cli_plot_colour(int colour)
{
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#7a8089"};
    return colours[colour];
}

void cli_plot_curve(cli_plot *plot, const char *label, int colour, unsigned style)
{
    plot->curves[plot->count++] = (cli_curve){label, colour, style, json_array()};
}

void cli_plot_point(cli_plot *plot, double x, double y, double spread)
{
    bool shows = isfinite(y) && (y > 0 || !plot->y.is_logarithmic);
    json_array_append_new(plot->curves[plot->count - 1].points,
                          shows ? json_pack("[fff]", x, y, isfinite(spread) ? spread : 0)
                                : json_null());
}

static bool get_point(const cli_curve *curve, size_t i, point *p)
{
    return json_unpack(json_array_get(curve->points, i), "[fff]", &p->x, &p->y, &p->spread) == 0;
}

static void include(scale *s, double value)
{
    if (s->axis->is_logarithmic) value = log10(value);
    s->low = fmin(s->low, value);
    s->high = fmax(s->high, value);
}

static double place(const scale *s, double value)
{
    if (s->axis->is_logarithmic) value = log10(value);
    return s->from + (value - s->low) / (s->high - s->low) * (s->to - s->from);
}

/* Widens the scale to round numbers: 1, 2 or 5 times a power of ten apart. */
static void choose_round_ticks(scale *s)
{
    double rough = (s->high - s->low) / 6, power = pow(10, floor(log10(rough)));
    double step = power * (rough <= power       ? 1
                           : rough <= 2 * power ? 2
                           : rough <= 5 * power ? 5
                                                : 10);
    if (s->axis->is_logarithmic || s->axis->is_whole) step = fmax(step, 1);
    double first = floor(s->low / step + 1e-9), last = ceil(s->high / step - 1e-9);
    s->low = first * step;
    s->high = last * step;
    for (; first + (double)s->count <= last && s->count < MOST_TICKS; s->count++) {
        double tick = (first + (double)s->count) * step;
        s->ticks[s->count] = s->axis->is_logarithmic ? pow(10, tick) : tick;
    }
}

static bool has_few_decades(const scale *s)
{
    return s->axis->is_logarithmic && s->low >= -3 && s->high <= 4 && s->high - s->low <= 3;
}

/* 1, 2, 5, 10 and so on, from the power of ten below the values to the first tick above them. */
static void choose_decade_ticks(scale *s)
{
    static const double steps[] = {1, 2, 5};
    double highest = pow(10, s->high);
    s->low = floor(s->low);
    for (; s->count == 0 || s->ticks[s->count - 1] < highest; s->count++) {
        size_t decade = s->count / 3;
        s->ticks[s->count] = steps[s->count % 3] * pow(10, s->low + (double)decade);
    }
    s->high = log10(s->ticks[s->count - 1]);
}

static void choose_ticks(scale *s)
{
    const double *given = s->axis->ticks;
    for (; s->count < s->axis->tick_count && s->count < MOST_TICKS; s->count++) {
        s->ticks[s->count] = given[s->count];
        include(s, s->ticks[s->count]);
    }
    if (s->low > s->high) s->low = 0, s->high = 1; /* nothing to show */
    double size = fmax(fabs(s->low), fabs(s->high)), span = s->high - s->low;
    double margin = span <= 1e-4 * size ? (size > 0 ? 0.05 * size : 1) : given ? 0.07 * span : 0;
    if (s->low != 0 || s->axis->is_logarithmic) s->low -= margin;
    s->high += margin;
    s->has_powers = s->axis->is_logarithmic && !given && !has_few_decades(s);
    if (!given) (has_few_decades(s) ? choose_decade_ticks : choose_round_ticks)(s);
}

static void print_label(FILE *out, const char *label)
{
    int plain = (int)strcspn(label, "_");
    fprintf(out, "%.*s", plain, label);
    if (label[plain]) fprintf(out, "<tspan dy='3' font-size='10'>%s</tspan>", label + plain + 1);
    fputs("</text>\n", out);
}

static void print_tick(FILE *out, const scale *s, double tick)
{
    if (s->has_powers)
        fprintf(out, "10<tspan dy='-5' font-size='9'>%s%.0f</tspan></text>\n", tick < 1 ? "−" : "",
                fabs(log10(tick)));
    else
        fprintf(out, "%.*g</text>\n", s->axis->ticks && tick < 1e4 ? 4 : 7, tick);
}

static void print_frame(FILE *out, const scale *x, const scale *y)
{
    for (size_t i = 0; i < y->count; i++) {
        double at = place(y, y->ticks[i]);
        fprintf(out, "<path d='M%g %.1fH%g' stroke='#e6e8ec'/>", x->from, at, x->to);
        fprintf(out, "<text x='%g' y='%.1f' text-anchor='end'>", x->from - 6, at + 4);
        print_tick(out, y, y->ticks[i]);
    }
    for (size_t i = 0; i < x->count; i++) {
        double at = place(x, x->ticks[i]);
        fprintf(out, "<path d='M%.1f %gv4' stroke='#555b66'/>", at, y->from);
        fprintf(out, "<text x='%.1f' y='%g' text-anchor='middle'>", at, y->from + 17);
        print_tick(out, x, x->ticks[i]);
    }
    fprintf(out, "<path d='M%g %gV%gH%g' fill='none' stroke='#555b66'/>\n", x->from, y->to, y->from,
            x->to);
    fprintf(out, "<text x='%g' y='%d' font-size='13' text-anchor='middle'>", (x->from + x->to) / 2,
            HEIGHT - 7);
    print_label(out, x->axis->label);
    fprintf(out,
            "<text transform='translate(13 %g)rotate(-90)' font-size='13' text-anchor='middle'>",
            (y->from + y->to) / 2);
    print_label(out, y->axis->label);
}

static void begin_curve(FILE *out, const cli_curve *curve)
{
    char colour[sizeof "#rrggbb"];
    if (curve->colour >= CLI_FIRST_PHASE) { /* as in the slices */
        const uint8_t *rgb = svx_phase_colour((size_t)(curve->colour - CLI_FIRST_PHASE));
        snprintf(colour, sizeof colour, "#%02x%02x%02x", rgb[0], rgb[1], rgb[2]);
    } else {
        snprintf(colour, sizeof colour, "%s", cli_plot_colour(curve->colour));
    }
    fprintf(out, "<g stroke='%s' fill='%s' stroke-width='1.6' stroke-linejoin='round'%s%s>", colour,
            colour, curve->style & CLI_DASHED ? " stroke-dasharray='4 3'" : "",
            curve->style & CLI_FAINT ? " stroke-opacity='0' fill-opacity='.25'" : "");
}

/* An error bar. One that would leave the frame ends there, without a cap. */
static void print_bar(FILE *out, double at, const scale *y, point p)
{
    double low = place(y, p.y - p.spread);
    bool is_inside = low <= y->from;
    fprintf(out, "<path fill='none' d='M%.1f %.1fh6m-3 0V%.1f%s'/>", at - 3,
            place(y, p.y + p.spread), is_inside ? low : y->from, is_inside ? "m-3 0h6" : "");
}

static void print_curve(FILE *out, const cli_curve *curve, const scale *x, const scale *y)
{
    size_t count = json_array_size(curve->points);
    point p;
    begin_curve(out, curve);
    if (curve->style & (CLI_LINE | CLI_DASHED)) {
        fputs("<path fill='none' d='", out);
        bool is_joined = false;
        for (size_t i = 0; i < count; i++) {
            bool shows = get_point(curve, i, &p);
            if (shows)
                fprintf(out, "%c%.1f %.1f", is_joined ? 'L' : 'M', place(x, p.x), place(y, p.y));
            is_joined = shows;
        }
        fputs("'/>", out);
    }
    for (size_t i = 0; i < count && curve->style & CLI_DOTS; i++) {
        if (!get_point(curve, i, &p)) continue;
        fprintf(out, "<circle cx='%.1f' cy='%.1f' r='2.2'/>", place(x, p.x), place(y, p.y));
        if (p.spread > 0) print_bar(out, place(x, p.x), y, p);
    }
    fputs("</g>\n", out);
}

static void print_legend_entry(FILE *out, const cli_curve *curve, double left, int y)
{
    begin_curve(out, curve);
    if (curve->style & (CLI_LINE | CLI_DASHED)) fprintf(out, "<path d='M%g %dh18'/>", left, y);
    if (curve->style & CLI_DOTS) fprintf(out, "<circle cx='%g' cy='%d' r='2.2'/>", left + 9, y);
    fprintf(out, "</g><text x='%g' y='%d'>", left + 23, y + 4);
    cli_html_text(out, curve->label);
    fputs("</text>\n", out);
}

/* Gives the height that its further lines add. With a NULL `out` it prints nothing. */
static int print_legend(FILE *out, const cli_plot *plot, int width)
{
    double left = LEFT;
    int y = LEGEND_Y;
    for (const cli_curve *curve = plot->curves; curve < plot->curves + plot->count; curve++) {
        if (!curve->label) continue;
        double length = 23 + 6.5 * (double)strlen(curve->label);
        if (left > LEFT && left + length > width) {
            left = LEFT;
            y += LEGEND_LINE;
        }
        if (out) print_legend_entry(out, curve, left, y);
        left += length + 14;
    }
    return y - LEGEND_Y;
}

void cli_plot_end(cli_plot *plot, FILE *out)
{
    int width = plot->width > 0 ? plot->width : USUAL_WIDTH;
    int more = print_legend(NULL, plot, width);
    scale x = {&plot->x, INFINITY, -INFINITY, .from = LEFT, .to = width - RIGHT};
    scale y = {&plot->y, INFINITY, -INFINITY, .from = HEIGHT - BOTTOM, .to = TOP};
    point p;
    for (const cli_curve *curve = plot->curves; curve < plot->curves + plot->count; curve++)
        for (size_t i = 0; i < json_array_size(curve->points); i++) {
            if (!get_point(curve, i, &p)) continue;
            include(&x, p.x);
            include(&y, y.axis->is_logarithmic ? p.y : fmax(p.y - p.spread, fmin(p.y, 0)));
            include(&y, p.y + p.spread);
        }
    choose_ticks(&x);
    choose_ticks(&y);

    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' role='img' fill='#30343b' "
            "font-family='Helvetica,Arial,sans-serif' font-size='11.5'><title>%s by %s</title>"
            "<rect width='100%%' height='100%%' fill='#fff'/>\n",
            width, HEIGHT + more, plot->y.label, plot->x.label);
    print_legend(out, plot, width);
    if (more > 0) fprintf(out, "<g transform='translate(0 %d)'>\n", more);
    print_frame(out, &x, &y);
    for (size_t i = 0; i < plot->count; i++) {
        print_curve(out, &plot->curves[i], &x, &y);
        json_decref(plot->curves[i].points);
    }
    fputs(more > 0 ? "</g></svg>\n" : "</svg>\n", out);
}
