/* Raw files, which say nothing of themselves. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include <sparvox/detail/portable.h>

#include "io/file/input_file.h"
#include "io/image/formats/formats.h"
#include "io/image/formats/raw_array.h"

static bool describe(const svx_image_options *options, svx_raw_array *raw)
{
    const int64_t *shape = options->shape;
    *raw = (svx_raw_array){.array = {.rank = 3, .extents = {shape[0], shape[1], shape[2]}},
                           .is_big_endian = options->big_endian,
                           .skip = options->offset};
    return options->dtype && svx_sample_type_parse(options->dtype, &raw->type);
}

bool svx_fits_raw(const svx_indexer *in)
{
    svx_raw_array raw;
    return describe(in->options, &raw) &&
           (double)raw.skip + svx_raw_bytes(&raw) == (double)in->file_bytes;
}

/* A shape that was typed as x, y, z has the right length, and only the samples can tell. In a scan,
 * neighbours are alike. So this compares how much samples differ that are a row or a slice apart,
 * by the given shape and by the reversed one, in a few windows of the file. */
enum { WINDOWS = 5, WINDOW = 1 << 16, MOST_LAG = 1 << 25, MOST_DECODED = 1 << 28 };
enum { GIVEN_ROW, REVERSED_ROW, HALF_REVERSED_ROW, GIVEN_SLICE, REVERSED_SLICE, LAGS };
enum { WITHIN_ROW, WITHIN_SLICE, FURTHER, SPANS }; /* where a pair lies, by the given shape */

typedef struct comparison {
    const svx_indexer *in;
    svx_stream *stream; /* NULL for a plain file */
    size_t lags[LAGS];
    double sums[LAGS][SPANS], pairs[LAGS][SPANS];
    uint8_t *stored, *wide;
    double *here, *there;
} comparison;

/* The distances to the next row and to the next slice; 0 where the shape has too few long axes. */
static void find_lags(const int64_t shape[3], bool is_reversed, size_t *row, size_t *slice)
{
    size_t lags[3] = {0}, stride = 1;
    for (int i = 0, count = 0; i < 3; i++) {
        size_t edge = (size_t)shape[is_reversed ? i : 2 - i];
        if (edge > 1) lags[count++] = stride;
        stride *= edge;
    }
    *row = lags[1];
    *slice = lags[2];
}

static void widen(const comparison *c, size_t first, size_t count, double *values)
{
    svx_sample_type type = c->in->layout->type;
    svx_sample_run run = {c->stored, first, 1, count};
    svx_samples_to_doubles(type, svx_samples_view(type, run, c->wide), count, values);
}

/* Compares `count` samples from `first` on with those up to `reach` further. */
static void compare_window(comparison *c, size_t first, size_t count, size_t reach)
{
    const svx_image_layout *layout = c->in->layout;
    size_t size = (size_t)layout->type.bits / 8, bytes = (count + reach) * size;
    uint64_t at = layout->raw.origin + first * size;
    if (c->stream ? svx_stream_read(c->stream, at, bytes, c->stored) != bytes
                  : !svx_read_fully(c->in->descriptor, at, bytes, c->stored))
        return;
    if (layout->raw.is_big_endian) svx_samples_swap(layout->type, c->stored, count + reach);
    widen(c, 0, count, c->here);
    for (int lag = 0; lag < LAGS; lag++) {
        widen(c, c->lags[lag], count, c->there);
        size_t row = c->lags[GIVEN_ROW], x = first % row;
        size_t slice = c->lags[GIVEN_SLICE] ? c->lags[GIVEN_SLICE] : SIZE_MAX,
               place = first % slice;
        for (size_t i = 0; i < count; i++) {
            double difference = fabs(c->here[i] - c->there[i]);
            int span = (x + c->lags[lag] >= row) + (place + c->lags[lag] >= slice);
            if (++x == row) x = 0;
            if (++place == slice) place = 0;
            if (!isfinite(difference)) continue;
            c->sums[lag][span] += difference;
            c->pairs[lag][span]++;
        }
    }
}

/* The mean difference at a lag. A pattern that repeats along a row matches only within that row, so
 * pairs within a row and all others are averaged apart, and the larger mean counts. */
static double difference_at(const comparison *c, int lag)
{
    const double *sums = c->sums[lag], *pairs = c->pairs[lag];
    return fmax(sums[WITHIN_ROW] / fmax(pairs[WITHIN_ROW], 1),
                (sums[WITHIN_SLICE] + sums[FURTHER]) /
                    fmax(pairs[WITHIN_SLICE] + pairs[FURTHER], 1));
}

/* Two cases are hard. If one shape's row is twice the other's, the wrong shape compares every
 * second row, so the threshold is above a half. If the rows are nearly equally long, it compares
 * diagonal neighbours, so the slices must differ clearly too. */
static bool favours_reversed(const comparison *c)
{
    static const double PLAINLY = 0.75, SOMEWHAT = 0.9;
    int nearest = WITHIN_ROW;
    while (nearest < FURTHER && c->pairs[REVERSED_ROW][nearest] == 0) nearest++;
    if (c->sums[REVERSED_ROW][nearest] == 0) return false; /* only drawn patterns repeat exactly */
    double row = difference_at(c, REVERSED_ROW), given_row = difference_at(c, GIVEN_ROW);
    if (row >= PLAINLY * difference_at(c, HALF_REVERSED_ROW)) return false;
    if (c->lags[GIVEN_SLICE] == 0) return row < PLAINLY * given_row;
    return row < SOMEWHAT * given_row &&
           difference_at(c, REVERSED_SLICE) < PLAINLY * difference_at(c, GIVEN_SLICE);
}

static svx_status check_order(const svx_indexer *in)
{
    enum { LEAST_PAIRS = 1000 };
    const svx_image_layout *layout = in->layout;
    const int64_t *shape = layout->shape;
    comparison c = {.in = in};
    find_lags(shape, false, &c.lags[GIVEN_ROW], &c.lags[GIVEN_SLICE]);
    find_lags(shape, true, &c.lags[REVERSED_ROW], &c.lags[REVERSED_SLICE]);
    c.lags[HALF_REVERSED_ROW] = c.lags[REVERSED_ROW] / 2;
    if (c.lags[GIVEN_SLICE] > MOST_LAG || c.lags[REVERSED_SLICE] > MOST_LAG)
        c.lags[GIVEN_SLICE] = c.lags[REVERSED_SLICE] = 0;
    size_t reach = 0, size = (size_t)layout->type.bits / 8;
    for (int lag = 0; lag < LAGS; lag++) reach = c.lags[lag] > reach ? c.lags[lag] : reach;
    size_t samples = (size_t)(shape[0] * shape[1] * shape[2]);
    bool is_encoded = layout->raw.source.encoding != SVX_PLAIN;
    if (is_encoded) samples = svx_min_size(samples, MOST_DECODED / size);
    if (c.lags[GIVEN_ROW] == c.lags[REVERSED_ROW] || samples < reach + LEAST_PAIRS) return SVX_OK;

    SVX_SCRATCH(scratch, in->arena->ctx);
    SVX_ON_RETURN(svx_stream_close)
    svx_stream *stream = is_encoded ? svx_stream_on(&scratch) : NULL;
    size_t count = svx_min_size(samples - reach, WINDOW);
    c.stream = stream;
    c.stored = SVX_NEW_HOST(&scratch, uint8_t, (count + reach) * size);
    c.wide = SVX_NEW_HOST(&scratch, uint8_t, count * sizeof(double));
    c.here = SVX_NEW_HOST(&scratch, double, count);
    c.there = SVX_NEW_HOST(&scratch, double, count);
    SVX_TRY(scratch.status);
    if (stream) svx_stream_turn_to(stream, in->path, layout->raw.source);
    /* The windows lie at different heights in their slices, as a scan's rim is often blank. */
    size_t windows = svx_min_size(samples / (count + reach), WINDOWS), part = samples / windows;
    for (size_t i = 0; i < windows; i++)
        compare_window(&c, i * part + (part - count - reach) * (2 * i + 1) / (2 * windows + 1),
                       count, reach);
    if (!favours_reversed(&c)) return SVX_OK;
    return svx_refuse(
        in,
        "is coherent with the shape %" PRId64 ",%" PRId64 ",%" PRId64 " and scrambled "
        "with the shape given, which seems to be x, y, z; give `shape` as z, y, x. (If it "
        "was right, describe the file in a MetaImage or NRRD header.)",
        shape[2], shape[1], shape[0]);
}

svx_status svx_index_raw(const svx_indexer *in, svx_encoding encoding)
{
    const svx_image_options *options = in->options;
    const int64_t *shape = options->shape;
    svx_raw_array raw;
    snprintf(in->layout->format, sizeof in->layout->format, "%sraw",
             encoding == SVX_PLAIN ? "" : "gzipped ");
    if (!options->dtype || !(shape[0] || shape[1] || shape[2]))
        return svx_refuse(
            in, "can be read as raw samples only with both `shape` (z, y, x) and `dtype`");
    SVX_REQUIRE(in->arena->ctx, describe(options, &raw),
                "`dtype` takes u8, u16, u32, u64, i8, i16, i32, i64, f16, f32 or f64, which count "
                "bits, not '%s'",
                options->dtype);
    SVX_REQUIRE(in->arena->ctx, options->offset >= 0, "the offset %" PRId64 " is negative",
                options->offset);
    raw.source.encoding = encoding;
    if (encoding != SVX_PLAIN || svx_fits_raw(in)) {
        SVX_TRY(svx_index_raw_array(in, &raw));
        return check_order(in);
    }
    svx_words header = {""};
    if (raw.skip > 0) svx_words_add(&header, " after an offset of %" PRId64, raw.skip);
    return svx_refuse(in,
                      "has %" PRIu64 " bytes, but %s voxels of %s%s make %.0f; check `shape`, "
                      "`dtype` and `offset`, and that the file is whole",
                      in->file_bytes, svx_extents_in_words(3, shape).text, options->dtype,
                      header.text, (double)raw.skip + svx_raw_bytes(&raw));
}
