/* The histogram of an image's values, and the threshold that it suggests. */
#include <math.h>

#include "io/image/phases.h"
#include "mpi/collective.h"

typedef struct counter {
    const svx_histogram *histogram;
    const svx_phase_sorter *sorter; /* whose outside is left out; may be NULL */
    svx_sample_type type;
    size_t width;
    /* These have a part for each thread. */
    int64_t *counts;
    double *values;
    uint8_t *codes;
} counter;

static void count_run(const counter *c, int thread, const double *values, size_t count)
{
    const svx_histogram *h = c->histogram;
    int64_t *counts = c->counts + (size_t)thread * SVX_MAX_BINS;
    for (size_t x = 0; x < count; x++) {
        if (!isfinite(values[x])) continue;
        double bin = (values[x] / 2 - h->first / 2) / (h->width / 2); /* halves cannot overflow */
        counts[bin >= (double)h->bins ? h->bins - 1 : bin > 0 ? (size_t)bin : 0]++;
    }
}

static void count_row(void *user, int thread, int64_t z, int64_t y, const void *samples)
{
    const counter *c = user;
    double *values = c->values + (size_t)thread * c->width;
    uint8_t *codes = c->codes + (size_t)thread * c->width;
    svx_samples_to_doubles(c->type, samples, c->width, values);
    if (!c->sorter) {
        count_run(c, thread, values, c->width);
        return;
    }
    svx_phase_sorter_code(c->sorter, thread, z, y, samples, codes);
    for (size_t run[2] = {0, 0}; svx_next_run_inside(codes, c->width, run);)
        count_run(c, thread, values + run[0], run[1] - run[0]);
}

/* Otsu's: the split with the largest variance between its two sides. Where empty bins make several
 * alike, it is the middle one. Gives the number of bins below it. */
static size_t split_bins(const svx_histogram *h)
{
    double all = 0, moment = 0, below = 0, moment_below = 0, best = -1;
    size_t first = 1, last = 1;
    for (size_t bin = 0; bin < h->bins; bin++) {
        all += (double)h->counts[bin];
        moment += (double)bin * (double)h->counts[bin];
    }
    for (size_t bin = 0; bin + 1 < h->bins; bin++) {
        below += (double)h->counts[bin];
        moment_below += (double)bin * (double)h->counts[bin];
        if (below == 0 || below == all) continue;
        double gap = moment_below / below - (moment - moment_below) / (all - below);
        double variance = below * (all - below) * gap * gap;
        if (variance > best) first = bin + 1;
        if (variance > best || (last == bin && h->counts[bin] == 0)) last = bin + 1;
        best = fmax(best, variance);
    }
    return (first + last) / 2;
}

static svx_status find(const svx_image *image, const svx_selection *selection, double least,
                       double most, svx_histogram *out)
{
    svx_context *ctx = image->memory.ctx;
    SVX_TRY(svx_selection_check(image, selection));
    SVX_REQUIRE(ctx, isfinite(least) && isfinite(most) && least < most,
                "a histogram needs a finite range that is not empty");
    bool is_whole = image->layout.type.kind != SVX_FLOATING;
    *out =
        (svx_histogram){SVX_MAX_BINS, least, .width = most / SVX_MAX_BINS - least / SVX_MAX_BINS};
    if (is_whole) { /* every bin then holds as many values */
        out->width = ceil((most - least + 1) / SVX_MAX_BINS);
        out->bins = (size_t)fmin(ceil((most - least + 1) / out->width), SVX_MAX_BINS);
    }

    SVX_SCRATCH(scratch, ctx);
    svx_tiling tiling = svx_selection_tiling(image, selection);
    svx_selection outside = *selection;
    svx_phase_sorter sorter;
    outside.phases = 0;
    SVX_TRY(svx_phase_sorter_on(&scratch, image, &outside, &sorter));
    size_t width = svx_box_edge(tiling.crop, SVX_X), threads = (size_t)ctx->threads;
    counter c = {out, svx_names_outside(selection) ? &sorter : NULL, image->layout.type,
                 .width = width};
    c.counts = SVX_NEW_HOST(&scratch, int64_t, (threads * SVX_MAX_BINS));
    c.values = SVX_NEW_HOST(&scratch, double, (threads * width));
    c.codes = SVX_NEW_HOST(&scratch, uint8_t, threads * width);
    SVX_TRY(scratch.status);
    SVX_TRY(svx_image_visit(image, tiling.crop,
                            &(svx_visitor){"counting values", count_row, .user = &c}));
    for (size_t i = 0; i < threads * SVX_MAX_BINS; i++)
        out->counts[i % SVX_MAX_BINS] += c.counts[i] * svx_tiling_copies(&tiling);
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_I64, SVX_MAX_BINS, out->counts));
    out->bins_below = split_bins(out);
    out->threshold = least + (double)out->bins_below * out->width - is_whole;
    return SVX_OK;
}

svx_status svx_image_histogram(const svx_image *image, const svx_selection *selection, double least,
                               double most, svx_histogram *histogram)
{
    return svx_agree(image->memory.ctx, find(image, selection, least, most, histogram));
}
