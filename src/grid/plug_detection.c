/* A plug is detected by projecting along each axis. The points that differ from the surroundings
 * must fill a disc, reach its edge at both ends (unlike a ball), and be of mixed labels inside
 * (unlike a pipe or a fibre). */
#include "src/grid/plug_detection.h"

#include <math.h>

enum { EDGE = SVX_THUMBNAIL_EDGE, LEAST_EDGE = 16, SECTORS = 12, RINGS = 64, END_PARTS = 8 };
enum { LABELS = UINT8_MAX + 1 };
/* Shares of the differing points that may be noise, and of the view that must lie around a plug. */
static const double NOISE = 0.03, LEAST_AROUND = 0.03;

/* The points that differ from the surroundings, counted along one axis. */
typedef struct view {
    int shape[2], layers;
    double pitch[2], centre[2], radius, total;
    uint8_t all[EDGE][EDGE], at_end[2][EDGE][EDGE];
    uint8_t usual[EDGE][EDGE]; /* those with the label that most of them have */
} view;

void svx_thumbnail_begin(svx_thumbnail *thumbnail, const int64_t shape[3], const double spacing[3])
{
    *thumbnail = (svx_thumbnail){0};
    for (int axis = 0; axis < 3; axis++) {
        thumbnail->scan_shape[axis] = shape[axis];
        thumbnail->shape[axis] = shape[axis] < EDGE ? (int)shape[axis] : EDGE;
        thumbnail->pitch[axis] =
            (double)shape[axis] / thumbnail->shape[axis] * (spacing[axis] > 0 ? spacing[axis] : 1);
    }
}

/* Adds one layer's row `i`, whose points lie `stride` apart. */
static void add_row(const uint8_t *points, int stride, uint8_t around, uint8_t usual, int layer,
                    int i, view *v)
{
    int end_layers = (v->layers + END_PARTS - 1) / END_PARTS, width = v->shape[1];
    uint8_t row[EDGE], is_first = layer < end_layers, is_last = layer >= v->layers - end_layers;
    for (ptrdiff_t j = 0; j < width; j++) row[j] = points[j * stride];
    for (int j = 0; j < width; j++) {
        uint8_t differs = row[j] != around;
        v->all[i][j] += differs;
        v->usual[i][j] += row[j] == usual;
        v->at_end[0][i][j] += differs & is_first;
        v->at_end[1][i][j] += differs & is_last;
    }
}

static void project(const svx_thumbnail *t, int axis, int around, int usual, view *v)
{
    int down = axis == SVX_Z ? SVX_Y : SVX_Z, right = axis == SVX_X ? SVX_Y : SVX_X;
    const int stride[3] = {t->shape[SVX_Y] * t->shape[SVX_X], t->shape[SVX_X], 1};
    *v = (view){{t->shape[down], t->shape[right]},
                t->shape[axis],
                .pitch = {t->pitch[down], t->pitch[right]}};
    for (int i = 0; i < v->shape[0]; i++) {
        for (int layer = 0; layer < v->layers; layer++)
            add_row(&t->points[i * stride[down] + layer * stride[axis]], stride[right],
                    (uint8_t)around, (uint8_t)usual, layer, i, v);
        for (int j = 0; j < v->shape[1]; j++) v->total += v->all[i][j];
    }
}

/* The first index at which the running sum of `counts` exceeds `share` of `total`. */
static int quantile(const double *counts, int length, double total, double share)
{
    int place = 0;
    for (double sum = counts[0]; place < length - 1 && sum <= share * total;)
        sum += counts[++place];
    return place;
}

static double offset(const view *v, int side, int place)
{
    return (place - v->centre[side]) * v->pitch[side];
}

static double distance(const view *v, int i, int j)
{
    return sqrt(offset(v, 0, i) * offset(v, 0, i) + offset(v, 1, j) * offset(v, 1, j));
}

static void fit_disc(view *v)
{
    double along[2][EDGE] = {{0}}, in_ring[RINGS] = {0};
    for (int i = 0; i < v->shape[0]; i++)
        for (int j = 0; j < v->shape[1]; j++) {
            along[0][i] += v->all[i][j];
            along[1][j] += v->all[i][j];
        }
    for (int side = 0; side < 2; side++)
        v->centre[side] = (quantile(along[side], v->shape[side], v->total, NOISE) +
                           quantile(along[side], v->shape[side], v->total, 1 - NOISE)) /
                          2.0;
    double width = hypot(v->shape[0] * v->pitch[0], v->shape[1] * v->pitch[1]) / (2 * RINGS);
    for (int i = 0; i < v->shape[0]; i++)
        for (int j = 0; j < v->shape[1]; j++)
            in_ring[(int)fmin(distance(v, i, j) / width, RINGS - 1)] += v->all[i][j];
    v->radius = (quantile(in_ring, RINGS, v->total, 1 - NOISE) + 1) * width;
}

/* Of some columns along the axis. */
typedef struct tally {
    double columns, differing, usual, at_end[2];
} tally;

static void count(const view *v, int i, int j, tally *t)
{
    t->columns++;
    t->differing += v->all[i][j];
    t->usual += v->usual[i][j];
    for (int end = 0; end < 2; end++) t->at_end[end] += v->at_end[end][i][j];
}

static double density(const view *v, tally t)
{
    return t.differing / (t.columns * v->layers);
}

static bool shows_plug(view *v)
{
    if (v->shape[0] < LEAST_EDGE || v->shape[1] < LEAST_EDGE || v->total == 0) return false;
    fit_disc(v);
    tally core = {0}, rim = {0}, around = {0}, sectors[SECTORS] = {{0}};
    for (int i = 0; i < v->shape[0]; i++)
        for (int j = 0; j < v->shape[1]; j++) {
            double r = distance(v, i, j) / v->radius;
            if (r < 0.6) count(v, i, j, &core);
            if (r > 1.08) count(v, i, j, &around);
            if (r < 0.8 || r > 1) continue;
            double turn = atan2(offset(v, 0, i), offset(v, 1, j)) / (2 * M_PI) + 1 + 0.5 / SECTORS;
            count(v, i, j, &sectors[(int)(turn * SECTORS) % SECTORS]);
            count(v, i, j, &rim);
        }
    int empty = 0;
    for (int k = 0; k < SECTORS; k++) empty += !(density(v, sectors[k]) > 0.1 * density(v, rim));
    double ends = fmin(rim.at_end[0], rim.at_end[1]), inside = density(v, core);
    bool is_mixed = core.usual < 0.99 * core.columns * v->layers;
    return around.columns >= LEAST_AROUND * v->shape[0] * v->shape[1] && rim.columns >= 48 &&
           density(v, around) < 0.1 * fmin(inside, density(v, rim)) && is_mixed && empty <= 2 &&
           ends > 0.1 * rim.differing / END_PARTS;
}

bool svx_looks_like_plug(const svx_thumbnail *thumbnail)
{
    size_t size = svx_thumbnail_size(thumbnail), having[LABELS] = {0};
    for (size_t i = 0; i < size; i++) having[thumbnail->points[i]]++;
    for (int around = 0; around < LABELS; around++) {
        if ((double)having[around] < LEAST_AROUND / 2 * (double)size) continue;
        int usual = around == 0;
        for (int label = 0; label < LABELS; label++)
            if (label != around && having[label] > having[usual]) usual = label;
        view v;
        for (int axis = 0; axis < 3; axis++) {
            project(thumbnail, axis, around, usual, &v);
            if (shows_plug(&v)) return true;
        }
    }
    return false;
}
