/* What sparvox info says of an image, as text or as JSON. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <sparvox/diffusion.h>

#include "cli/commands/info/info.h"
#include "cli/json.h"
#include "cli/warnings.h"

/* The driver and the allocator keep some of a GPU's memory. */
static const double gpu_bytes = 80e9, usable_share = 0.95;

typedef struct findings {
    const cli_input *input;
    const svx_image_header *header;
    svx_image_values values;
    svx_histogram histogram; /* of a grey image; otherwise it has no bins */
    svx_domain domain;
    svx_warnings warnings;
    /* The phases that were asked for, or else the labels if they are few. */
    size_t range_count;
    svx_value_range ranges[SVX_MAX_PHASES];
    svx_connectivity connectivity[SVX_MAX_PHASES];
} findings;

static bool has_phases(const findings *f)
{
    return f->input->selection.phases > 0;
}

static bool is_colour(const findings *f)
{
    return strcmp(f->header->dtype, "rgb") == 0;
}

/* The colour that a label is or stands for; negative if it has none. */
static double colour_of(const findings *f, double value)
{
    if (is_colour(f)) return value;
    return f->header->palette && value >= 0 && value <= UINT8_MAX ? f->header->palette[(int)value]
                                                                  : -1.0;
}

static double fraction(const findings *f, int64_t voxels)
{
    const int64_t *shape = f->values.shape;
    return (double)voxels / (double)(shape[0] * shape[1] * shape[2] - f->values.outside);
}

typedef struct cost {
    int64_t bytes, gpus;
} cost;

/* The blocks are guessed: in a porous medium nearly every block holds some of a phase, but even a
 * thin film has at least 16 voxels in each block that it touches. */
static cost cost_of_solve(const findings *f, int64_t voxels, int64_t wall_faces, size_t phases)
{
    const double *edges = f->domain.spacing;
    if (phases == 1 && (edges[0] != edges[1] || edges[1] != edges[2])) phases = 2;
    int64_t blocks = 1, most_blocks = voxels / 16 + 1;
    for (int axis = 0; axis < 3; axis++) blocks *= (f->values.shape[axis] + 7) / 8;
    int64_t bytes =
        svx_diffusion_estimate_bytes(voxels, blocks < most_blocks ? blocks : most_blocks, phases) +
        svx_diffusion_estimate_noise_bytes(voxels, wall_faces);
    return (cost){bytes, (int64_t)fmax(ceil((double)bytes / (usable_share * gpu_bytes)), 1)};
}

static cost cost_of_all_phases(const findings *f)
{
    int64_t voxels = 0, wall_faces = 0;
    for (size_t i = 0; i < f->range_count; i++) {
        voxels += f->connectivity[i].voxels;
        wall_faces += f->connectivity[i].wall_faces;
    }
    return cost_of_solve(f, voxels, wall_faces, f->range_count);
}

static cli_spelling length_in_words(double metres)
{
    static const char *const units[] = {"nm", "um", "mm", "m"};
    int unit = (metres >= 1e-6) + (metres >= 1e-3) + (metres >= 1);
    cli_spelling words = {"unknown"};
    if (metres > 0)
        snprintf(words.text, sizeof words.text, "%.7g %s", metres * pow(1e3, 3 - unit),
                 units[unit]);
    return words;
}

static cli_spelling cost_in_words(cost c)
{
    cli_spelling words;
    bool large = c.bytes >= 1000000000;
    snprintf(words.text, sizeof words.text, "%.*f %s, %" PRId64 " GPU%s",
             large || c.bytes < 10000000, (double)c.bytes * (large ? 1e-9 : 1e-6),
             large ? "GB" : "MB", c.gpus, c.gpus > 1 ? "s" : "");
    return words;
}

/* With enough digits to give it to --phase. */
static cli_spelling value_in_words(const findings *f, double value)
{
    bool is_single = f->header->dtype[0] == 'f' && strcmp(f->header->dtype, "f64") != 0;
    cli_spelling words = {""};
    if (isinf(value)) return words;
    if (is_colour(f)) return cli_spell_colour(value);
    int digits = svx_real_digits(value, is_single) <= 6 ? 6 : is_single ? 9 : 17;
    snprintf(words.text, sizeof words.text, "%.*g", digits, value);
    return words;
}

static cli_spelling range_in_words(const findings *f, svx_value_range range)
{
    cli_spelling low = value_in_words(f, range.low), words;
    snprintf(words.text, sizeof words.text, "%.40s..%.40s", low.text,
             value_in_words(f, range.high).text);
    return range.high > range.low ? words : low;
}

static void print_shape(FILE *out, const char *title, const int64_t shape[3])
{
    fprintf(out, "  %-12sz %" PRId64 ", y %" PRId64 ", x %" PRId64 " (%" PRId64 " voxels)\n", title,
            shape[0], shape[1], shape[2], shape[0] * shape[1] * shape[2]);
}

static void print_header(const findings *f)
{
    FILE *out = f->input->session->out;
    const svx_image_header *h = f->header;
    fprintf(out, "%s\n  %-12s%s%s%s", f->input->path, "format", h->format,
            *h->dataset ? ", dataset " : "", h->dataset);
    if (f->input->options.has_channel)
        fprintf(out, ", channel %d of %d", f->input->options.channel, h->channels);
    fprintf(out, "%s%s\n", *h->remark ? "; " : "", h->remark);
    print_shape(out, "shape", h->shape);
    if (*h->axes) fprintf(out, "  %-12s%s\n", "axes", h->axes);
    if (memcmp(h->shape, f->values.shape, sizeof h->shape) != 0)
        print_shape(out, "selected", f->values.shape);
    if (f->values.outside > 0)
        fprintf(out, "  %-12s%" PRId64 " voxels, which count in nothing below\n", "outside",
                f->values.outside);
    fprintf(out, "  %-12s%s\n  %-12s", "type", h->dtype, "voxel");
    const double *bare = h->unitless_spacing;
    if (bare[0] > 0 || bare[1] > 0 || bare[2] > 0)
        fprintf(out, "z %.7g, y %.7g, x %.7g, with no unit, from %s\n", bare[0], bare[1], bare[2],
                h->calibration);
    else if (*h->calibration)
        fprintf(out, "z %s, y %s, x %s, from %s\n", length_in_words(h->spacing[0]).text,
                length_in_words(h->spacing[1]).text, length_in_words(h->spacing[2]).text,
                h->calibration);
    else
        fputs("the file gives no size\n", out);
    const svx_image_values *v = &f->values;
    if (h->palette && v->labels > 0 && v->labels <= CLI_MOST_LABELS) {
        fprintf(out, "  %-12s", "palette");
        for (size_t i = 0; i < v->labels && colour_of(f, v->label[i].value) >= 0; i++)
            fprintf(out, "%s%.0f is %s", i ? "; " : "", v->label[i].value,
                    cli_spell_colour(colour_of(f, v->label[i].value)).text);
        fputc('\n', out);
    }
    if (!isnan(v->mean) && !is_colour(f))
        fprintf(out, "  %-12s%s, mean %.6g\n", "values",
                range_in_words(f, (svx_value_range){v->least, v->most}).text, v->mean);
    if (v->not_finite > 0)
        fprintf(out, "  %-12s%" PRId64 " voxels are NaN or infinity\n", "not finite",
                v->not_finite);
}

static void print_row(const findings *f, svx_value_range range, const svx_connectivity *c)
{
    FILE *out = f->input->session->out;
    cli_spelling spans = {""}, largest = {""};
    for (int axis = 0; axis < 3; axis++)
        if (c->spanning[axis] > 0) spans.text[strlen(spans.text)] = "zyx"[axis];
    for (int i = 0, used = 0; i < SVX_LARGEST_LISTED && c->largest[i] > 0; i++)
        used += snprintf(largest.text + used, sizeof largest.text - (size_t)used, "%s%.3g%%",
                         i ? " " : "", 100 * (double)c->largest[i] / (double)c->voxels);
    fprintf(out, "%*s %13" PRId64 " %9.6f  %-5s %11" PRId64 "  %-24s %s\n", 10 + is_colour(f),
            range_in_words(f, range).text, c->voxels, fraction(f, c->voxels),
            *spans.text ? spans.text : "none", c->components, largest.text,
            cost_in_words(cost_of_solve(f, c->voxels, c->wall_faces, 1)).text);
}

static double share_below_threshold(const findings *f)
{
    int64_t voxels = 0;
    for (size_t bin = 0; bin < f->histogram.bins_below; bin++) voxels += f->histogram.counts[bin];
    return fraction(f, voxels);
}

static void print_histogram(const findings *f)
{
    enum { ROWS = 16, BAR = 50 };
    FILE *out = f->input->session->out;
    const svx_histogram *h = &f->histogram;
    size_t joined = (h->bins + ROWS - 1) / ROWS;
    int64_t rows[ROWS] = {0}, most = 1;
    for (size_t bin = 0; bin < h->bins; bin++) {
        rows[bin / joined] += h->counts[bin];
        if (rows[bin / joined] > most) most = rows[bin / joined];
    }
    fprintf(out, "\n%12s %9s\n", "from", "fraction");
    for (size_t row = 0; row * joined < h->bins; row++) {
        fprintf(out, "%12.6g %9.6f", h->first + (double)(row * joined) * h->width,
                fraction(f, rows[row]));
        long length = lround(BAR * (double)rows[row] / (double)most);
        for (long i = 0; i < length; i++) fputs(i ? "#" : " #", out);
        fputc('\n', out);
    }
    fprintf(out,
            "\nOtsu's method suggests --phase ..%s for the darker %.1f%%. It is not applied; check "
            "it with --preview.\n",
            value_in_words(f, h->threshold).text, 100 * share_below_threshold(f));
}

static void print_text(const findings *f)
{
    FILE *out = f->input->session->out;
    print_header(f);
    if (f->histogram.bins > 0 && !has_phases(f)) print_histogram(f);
    if (f->range_count == 0 && is_colour(f)) {
        if (f->values.labels == 0) fprintf(out, "\nIt has over %d colours.", SVX_MAX_LABELS);
        for (size_t i = 0; i < f->values.labels; i++)
            fprintf(out, "\n%11s %13" PRId64, value_in_words(f, f->values.label[i].value).text,
                    f->values.label[i].voxels);
        fputs("\nGive --phase R,G,B to see how a colour connects, or choose one --channel.\n", out);
        return;
    }
    if (f->range_count == 0) {
        fprintf(
            out, "%s\n",
            f->values.not_finite > 0
                ? "\nA solve refuses NaN and infinity: replace them, or leave them out with --crop."
                : "\nThese are grey values. Give --phase LO..HI to see how a range of them "
                  "connects.");
        return;
    }
    fprintf(out, "\n%*s %13s %9s  %-5s %11s  %-24s %s\n", 10 + is_colour(f),
            has_phases(f)  ? "phase"
            : is_colour(f) ? "colour"
                           : "value",
            "voxels", "fraction", "spans", "components", "largest, of its voxels", "a solve needs");
    for (size_t i = 0; i < f->range_count; i++) print_row(f, f->ranges[i], &f->connectivity[i]);
    fputc('\n', out);
    if (has_phases(f) && f->range_count > 1)
        fprintf(out, "The phases together need %s. ", cost_in_words(cost_of_all_phases(f)).text);
    fprintf(out, "GPUs are counted at %.0f GB each.\n", 1e-9 * gpu_bytes);
}

static json_t *cost_as_json(cost c)
{
    return json_pack("{sI sI sI}", "bytes", (json_int_t)c.bytes, "gpus", (json_int_t)c.gpus,
                     "gpu_bytes", (json_int_t)gpu_bytes);
}

static json_t *value_as_json(const findings *f, double value)
{
    bool is_whole = f->header->dtype[0] != 'f' && value == floor(value) && fabs(value) < 0x1p63;
    return is_whole ? json_integer((json_int_t)value) : cli_json_real(value);
}

/* Adds to `entry`, and returns it. */
static json_t *with_counts(const findings *f, json_t *entry, int64_t voxels,
                           const svx_connectivity *c)
{
    json_object_set_new(entry, "count", json_integer(voxels));
    json_object_set_new(entry, "fraction", json_real(fraction(f, voxels)));
    if (!c) return entry;
    json_t *spans = json_array(), *percolating = json_array(), *largest = json_array();
    for (int axis = 0; axis < 3; axis++) {
        if (c->spanning[axis] > 0) json_array_append_new(spans, json_stringn(&"zyx"[axis], 1));
        json_array_append_new(percolating, json_real(fraction(f, c->spanning[axis])));
    }
    for (int i = 0; i < SVX_LARGEST_LISTED && c->largest[i] > 0; i++)
        json_array_append_new(largest, json_integer(c->largest[i]));
    json_object_set_new(entry, "spans", spans);
    json_object_set_new(entry, "percolating_fraction", percolating);
    json_object_set_new(entry, "components", json_integer(c->components));
    json_object_set_new(entry, "largest", largest);
    json_object_set_new(entry, "solve", cost_as_json(cost_of_solve(f, voxels, c->wall_faces, 1)));
    return entry;
}

static json_t *edges_as_json(const double spacing[3])
{
    json_t *edges = json_array();
    for (int axis = 0; axis < 3; axis++)
        json_array_append_new(edges, spacing[axis] > 0 ? json_real(spacing[axis]) : json_null());
    return edges;
}

static json_t *calibration_as_json(const svx_image_header *header)
{
    if (!*header->calibration) return json_null();
    const double *bare = header->unitless_spacing;
    bool is_unitless = bare[0] > 0 || bare[1] > 0 || bare[2] > 0;
    return json_pack("{so so* ss}", "voxel_m", edges_as_json(header->spacing), "voxel_unitless",
                     is_unitless ? edges_as_json(bare) : NULL, "source", header->calibration);
}

static json_t *histogram_as_json(const findings *f)
{
    const svx_histogram *h = &f->histogram;
    if (h->bins == 0) return NULL;
    json_t *counts = json_array();
    for (size_t bin = 0; bin < h->bins; bin++)
        json_array_append_new(counts, json_integer(h->counts[bin]));
    return json_pack("{so so so}", "first", value_as_json(f, h->first), "width",
                     value_as_json(f, h->width), "counts", counts);
}

static void print_json(const findings *f, json_t *warnings)
{
    const svx_image_header *header = f->header;
    const svx_image_values *values = &f->values;
    json_t *labels = json_array(), *phases = json_array();
    for (size_t i = 0; i < values->labels; i++) {
        json_t *entry = json_pack("{so}", "value", value_as_json(f, values->label[i].value));
        int colour = (int)colour_of(f, values->label[i].value);
        if (colour >= 0)
            json_object_set_new(entry, "colour",
                                json_pack("[iii]", colour >> 16, colour >> 8 & 255, colour & 255));
        const svx_connectivity *c =
            f->range_count > 0 && !has_phases(f) ? &f->connectivity[i] : NULL;
        json_array_append_new(labels, with_counts(f, entry, values->label[i].voxels, c));
    }
    for (size_t i = 0; i < f->input->selection.phases; i++) {
        json_t *entry = json_pack("{so so}", "low", value_as_json(f, f->ranges[i].low), "high",
                                  value_as_json(f, f->ranges[i].high));
        json_array_append_new(
            phases, with_counts(f, entry, f->connectivity[i].voxels, &f->connectivity[i]));
    }
    // clang-format off
    cli_json_print(f->input->session,
                   json_pack("{so ss ss so* so* ss* so so ss si so so so so sI sI so* so* so so so* sO}",
                             "input", cli_json_text(f->input->path),
                             "kind", "image",
                             "format", header->format,
                             "dataset", *header->dataset ? cli_json_text(header->dataset) : NULL,
                             "remark", *header->remark ? cli_json_text(header->remark) : NULL,
                             "axes", *header->axes ? header->axes : NULL,
                             "file_shape", cli_json_shape(header->shape),
                             "shape", cli_json_shape(values->shape),
                             "dtype", header->dtype,
                             "channels", header->channels,
                             "calibration", calibration_as_json(header),
                             "min", value_as_json(f, values->least),
                             "max", value_as_json(f, values->most),
                             "mean", cli_json_real(values->mean),
                             "not_finite", (json_int_t)values->not_finite,
                             "outside", (json_int_t)values->outside,
                             "histogram", histogram_as_json(f),
                             "threshold", f->histogram.bins > 0 ? value_as_json(f, f->histogram.threshold) : NULL,
                             "labels", labels,
                             "phases", phases,
                             "solve", has_phases(f) ? cost_as_json(cost_of_all_phases(f)) : NULL,
                             "warnings", warnings));
    // clang-format on
}

/* Replaces `*opened`, which the findings borrow from. */
static svx_status examine(const cli_input *input, const char *preview, svx_image **opened,
                          findings *f)
{
    svx_selection selection;
    svx_image_close(*opened);
    CLI_TRY(cli_input_open(input, input->path, opened, &selection));
    const svx_image *image = *opened;
    if (preview) CLI_TRY(svx_image_write_preview(image, &selection, preview));
    f->header = svx_image_describe(image);
    CLI_TRY(svx_image_count_values(image, &selection, &f->values));
    const svx_image_values *v = &f->values;
    bool is_grey = (v->labels == 0 || v->labels > CLI_MOST_LABELS) && !is_colour(f);
    if (is_grey && v->least < v->most)
        CLI_TRY(svx_image_histogram(image, &selection, v->least, v->most, &f->histogram));
    CLI_TRY(svx_image_warnings(image, &selection, &f->warnings));
    f->domain = svx_image_domain(image, &selection);
    f->range_count = selection.phases;
    if (!has_phases(f) && f->values.labels <= CLI_MOST_LABELS && f->values.not_finite == 0)
        f->range_count = f->values.labels;
    for (size_t i = 0; i < f->range_count; i++) {
        double label = f->values.label[i].value;
        f->ranges[i] = has_phases(f) ? selection.values[i] : (svx_value_range){label, label};
    }
    selection.phases = f->range_count;
    selection.values = f->ranges;
    return f->range_count > 0 ? svx_image_connectivity(image, &selection, f->connectivity) : SVX_OK;
}

void cli_info_image(const cli_input *input, const char *preview)
{
    cli_session *session = input->session;
    svx_image *image = NULL;
    findings f = {.input = input};
    svx_status status = examine(input, preview, &image, &f);
    cli_message refusal = cli_library_message(session);
    /* An image that can only be read as colours is opened again in that way, to list them. */
    cli_input coloured = *input;
    coloured.options.colours = true;
    if (status == SVX_ERR_INPUT && strstr(refusal.text, "give the phases as colours") &&
        input->selection.phases + input->selection.outside_ranges == 0 &&
        examine(&coloured, preview, &image, &f) == SVX_OK)
        status = SVX_OK;
    if (status != SVX_OK) {
        session->failure = status;
        (void)cli_stop(session, cli_exit_status(status), "%s", refusal.text);
    } else if (cli_prints(session)) {
        cli_progress_clear(&session->progress);
        json_t *warnings = cli_warnings_of(&f.warnings);
        cli_warnings_say(session, warnings);
        if (session->json)
            print_json(&f, warnings);
        else
            print_text(&f);
        json_decref(warnings);
    }
    svx_image_close(image);
}
