/* Which values an image holds, and the checks of a selection that need to know. */
#include <math.h>
#include <string.h>

#include "io/image/phases.h"
#include "mpi/collective.h"

enum { MOST_NAMED = 16, BYTE_VALUES = 256, LANES = 4 };

/* The findings of a thread or a rank. */
typedef struct tally {
    svx_image_values found; /* all but its mean */
    bool has_too_many;
    long double sum;
    uint8_t has_phase[SVX_MAX_PHASES];
} tally;

typedef struct surveyor {
    const svx_selection *selection; /* whose ranges are looked for; may be NULL */
    const svx_phase_sorter *sorter; /* whose outside is left out; may be NULL */
    svx_sample_type type;
    size_t width;
    /* These have a part for each thread. Equal neighbours are counted in different lanes, so that
     * they do not wait for each other. */
    tally *tallies;
    int64_t (*of_bytes)[LANES][BYTE_VALUES];
    double *values;
    uint8_t *codes;
} surveyor;

static void add_label(tally *t, double value, int64_t voxels)
{
    svx_image_values *found = &t->found;
    size_t at = 0;
    for (size_t end = found->labels; at < end;) {
        size_t middle = (at + end) / 2;
        if (found->label[middle].value < value)
            at = middle + 1;
        else
            end = middle;
    }
    if (at == found->labels || found->label[at].value != value) {
        t->has_too_many |= found->labels == SVX_MAX_LABELS;
        if (t->has_too_many) return;
        memmove(found->label + at + 1, found->label + at,
                (found->labels++ - at) * sizeof *found->label);
        found->label[at] = (svx_label){value + 0.0, 0}; /* adding 0 turns -0 into 0 */
    }
    found->label[at].voxels += voxels;
}

static void add_value(tally *t, double value, int64_t voxels)
{
    if (!isfinite(value)) {
        t->found.not_finite += voxels;
        return;
    }
    if (value < t->found.least) t->found.least = value;
    if (value > t->found.most) t->found.most = value;
    t->sum += (long double)value * voxels;
    if (!t->has_too_many) add_label(t, value, voxels);
}

static tally empty_tally(void)
{
    return (tally){.found = {.least = INFINITY, .most = -INFINITY}};
}

static tally merge(const tally *tallies, int count)
{
    tally all = empty_tally();
    for (const tally *t = tallies; t < tallies + count; t++) {
        for (size_t i = 0; i < t->found.labels; i++)
            add_label(&all, t->found.label[i].value, t->found.label[i].voxels);
        for (int i = 0; i < SVX_MAX_PHASES; i++) all.has_phase[i] |= t->has_phase[i];
        all.found.least = fmin(all.found.least, t->found.least);
        all.found.most = fmax(all.found.most, t->found.most);
        all.found.not_finite += t->found.not_finite;
        all.found.outside += t->found.outside;
        all.has_too_many |= t->has_too_many;
        all.sum += t->sum;
    }
    return all;
}

static void count_bytes(const uint8_t *bytes, size_t count, int64_t lanes[LANES][BYTE_VALUES])
{
    if (memcmp(bytes, bytes + 1, count - 1) == 0)
        lanes[0][bytes[0]] += (int64_t)count;
    else
        for (size_t i = 0; i < count; i++) lanes[i % LANES][bytes[i]]++;
}

static void count_samples(const surveyor *s, int thread, const uint8_t *samples, size_t count)
{
    if (svx_sample_bytes(s->type) == 1) {
        count_bytes(samples, count, s->of_bytes[thread]);
        return;
    }
    double *values = s->values + (size_t)thread * s->width;
    svx_samples_to_doubles(s->type, samples, count, values);
    for (size_t x = 0, end = 1; x < count; x = end++) {
        while (end < count && values[end] == values[x]) end++;
        add_value(&s->tallies[thread], values[x], (int64_t)(end - x));
    }
}

static void survey_row(void *user, int thread, int64_t z, int64_t y, const void *samples)
{
    const surveyor *s = user;
    tally *t = &s->tallies[thread];
    uint8_t *codes = s->codes + (size_t)thread * s->width;
    if (s->sorter) {
        svx_phase_sorter_code(s->sorter, thread, z, y, samples, codes);
        t->found.outside += (int64_t)s->width;
        for (size_t run[2] = {0, 0}; svx_next_run_inside(codes, s->width, run);) {
            count_samples(s, thread, (const uint8_t *)samples + run[0] * svx_sample_bytes(s->type),
                          run[1] - run[0]);
            t->found.outside -= (int64_t)(run[1] - run[0]);
        }
    } else {
        count_samples(s, thread, samples, s->width);
    }
    for (size_t nth = 0; s->selection && nth < svx_selection_ranges(s->selection); nth++) {
        if (t->has_phase[nth]) continue;
        svx_value_range range = svx_samples_round(s->type, svx_selection_range(s->selection, nth));
        t->has_phase[nth] = svx_samples_mark(s->type, samples, s->width, range, 1, codes);
    }
}

static void add_counted_bytes(const surveyor *s, int thread)
{
    for (int byte = 0; byte < BYTE_VALUES; byte++) {
        int64_t voxels = 0;
        for (int lane = 0; lane < LANES; lane++) voxels += s->of_bytes[thread][lane][byte];
        double value = s->type.kind == SVX_SIGNED && byte > INT8_MAX ? byte - BYTE_VALUES : byte;
        if (voxels > 0) add_value(&s->tallies[thread], value, voxels);
    }
}

static svx_status survey(const svx_image *image, svx_box box, surveyor s, tally *all)
{
    svx_context *ctx = image->memory.ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t width = svx_box_edge(box, SVX_X), threads = (size_t)ctx->threads;
    s.type = image->layout.type;
    s.width = width;
    s.tallies = SVX_NEW_HOST(&scratch, tally, threads);
    s.of_bytes = svx_arena_take(&scratch, SVX_MEMORY_HOST, threads, sizeof *s.of_bytes);
    s.values = SVX_NEW_HOST(&scratch, double, (threads * width));
    s.codes = SVX_NEW_HOST(&scratch, uint8_t, threads * width);
    tally *of_ranks = SVX_NEW_HOST(&scratch, tally, (size_t)ctx->ranks);
    SVX_TRY(scratch.status);
    for (size_t thread = 0; thread < threads; thread++) s.tallies[thread] = empty_tally();
    SVX_TRY(svx_image_visit(image, box, &(svx_visitor){"counting values", survey_row, .user = &s}));
    for (int thread = 0; thread < ctx->threads; thread++) add_counted_bytes(&s, thread);

    tally mine = merge(s.tallies, ctx->threads);
    SVX_TRY(svx_all_gather(ctx, sizeof mine, &mine, of_ranks));
    *all = merge(of_ranks, ctx->ranks);
    if (all->has_too_many) all->found.labels = 0;
    return SVX_OK;
}

static svx_words tally_in_words(svx_sample_type type, const tally *t)
{
    const svx_image_values *found = &t->found;
    svx_words words = {""};
    bool is_colour = type.kind == SVX_COLOUR;
    if (t->has_too_many || found->labels > MOST_NAMED) {
        if (is_colour) return (svx_words){"many colours"};
        svx_words_add(&words, "many values in the range %s%s",
                      svx_range_in_words(type, (svx_value_range){found->least, found->most}).text,
                      found->not_finite ? ", and NaN or infinity" : "");
        return words;
    }
    size_t named = found->labels + (found->not_finite > 0);
    svx_words_add(&words, named == 1 ? "only the %s " : "the %ss ", is_colour ? "colour" : "value");
    for (size_t i = 0; i < named; i++) {
        double value = found->label[i].value;
        svx_words_add(&words, "%s%s",
                      i == 0          ? ""
                      : i + 1 < named ? (is_colour ? "; " : ", ")
                                      : " and ",
                      i < found->labels
                          ? svx_range_in_words(type, (svx_value_range){value, value}).text
                          : "NaN or infinity");
    }
    return words;
}

/* Reads the whole image, so that a refusal can list its values, such as "the values 0, 128 and
 * 255". Also tells which of the selection's ranges occur. */
static svx_status survey_image(const svx_image *image, const svx_selection *selection, tally *all)
{
    return survey(image, svx_selection_tiling(image, &(svx_selection){0}).crop,
                  (surveyor){.selection = selection}, all);
}

svx_status svx_phase_sorter_confirm(const svx_phase_sorter *sorter)
{
    const svx_image *image = sorter->image;
    svx_context *ctx = image->memory.ctx;
    svx_image_cache *cache = image->cache;
    size_t phases = svx_selection_ranges(sorter->selection);
    uint8_t seen[SVX_MAX_PHASES] = {0};
    for (size_t phase = 0; phase < phases; phase++) {
        svx_value_range range = sorter->ranges[phase];
        seen[phase] = phase < cache->phases && cache->values[phase].low == range.low &&
                      cache->values[phase].high == range.high;
        for (int thread = 0; thread < ctx->threads; thread++)
            seen[phase] |= sorter->notes[thread].seen[phase];
    }
    SVX_TRY(svx_all_reduce(ctx, SVX_OR, SVX_U8, phases, seen));

    tally all = {0};
    bool saw_all = !memchr(seen, 0, phases);
    if (!saw_all) SVX_TRY(survey_image(image, sorter->selection, &all));
    for (size_t phase = 0; phase < phases; phase++)
        if (!saw_all && !all.has_phase[phase])
            return svx_fail(ctx, SVX_ERR_INPUT, "%s has no voxel of the %s %s; it holds %s",
                            image->path,
                            phase < sorter->selection->phases ? "phase" : "outside value",
                            svx_range_in_words(image->layout.type,
                                               svx_selection_range(sorter->selection, phase))
                                .text,
                            tally_in_words(image->layout.type, &all).text);
    cache->phases = phases;
    memcpy(cache->values, sorter->ranges, sizeof cache->values);
    return SVX_OK;
}

static svx_status count_values(const svx_image *image, const svx_selection *selection,
                               svx_image_values *values)
{
    SVX_TRY(svx_selection_check(image, selection));
    svx_tiling tiling = svx_selection_tiling(image, selection);
    tally all;
    SVX_SCRATCH(scratch, image->memory.ctx);
    svx_selection outside = *selection;
    svx_phase_sorter sorter;
    outside.phases = 0;
    SVX_TRY(svx_phase_sorter_on(&scratch, image, &outside, &sorter));
    SVX_TRY(survey(image, tiling.crop,
                   (surveyor){.sorter = svx_names_outside(selection) ? &sorter : NULL}, &all));
    if (outside.outside_ranges > 0) SVX_TRY(svx_phase_sorter_confirm(&sorter));
    *values = all.found;
    int64_t sample = tiling.shape[0] * tiling.shape[1] * tiling.shape[2] - values->outside;
    SVX_REQUIRE(image->memory.ctx, sample > 0, "every voxel is outside, so there is no sample");
    int64_t finite = sample - values->not_finite;
    values->mean = finite > 0 ? (double)(all.sum / finite) : NAN;
    if (finite == 0) values->least = values->most = NAN;
    memcpy(values->shape, svx_image_domain(image, selection).shape, sizeof values->shape);
    values->not_finite *= svx_tiling_copies(&tiling);
    values->outside *= svx_tiling_copies(&tiling);
    for (size_t i = 0; i < values->labels; i++)
        values->label[i].voxels *= svx_tiling_copies(&tiling);
    return SVX_OK;
}

svx_status svx_image_count_values(const svx_image *image, const svx_selection *selection,
                                  svx_image_values *values)
{
    return svx_agree(image->memory.ctx, count_values(image, selection, values));
}

static svx_status check(const svx_image *image, const svx_selection *selection)
{
    SVX_TRY(svx_selection_check(image, selection));
    if (selection->phases > 0) return SVX_OK;
    tally all;
    SVX_TRY(survey_image(image, selection, &all));
    return svx_fail(image->memory.ctx, SVX_ERR_ARGUMENT,
                    "no phase is chosen, and %s holds %s; say which conduct with `phases`",
                    image->path, tally_in_words(image->layout.type, &all).text);
}

svx_status svx_image_check(const svx_image *image, const svx_selection *selection)
{
    return svx_agree(image->memory.ctx, check(image, selection));
}
