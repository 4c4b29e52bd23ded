/* Rows of stored values: widening them to a C type, and sorting them into phases. */
#ifndef SVX_IO_IMAGE_SAMPLES_H
#define SVX_IO_IMAGE_SAMPLES_H

#include <sparvox/image.h>

/* A colour is an unsigned integer of 24 bits, with red at the top. */
typedef enum svx_sample_kind { SVX_UNSIGNED, SVX_SIGNED, SVX_FLOATING, SVX_COLOUR } svx_sample_kind;

typedef struct svx_sample_type {
    svx_sample_kind kind;
    int bits;
} svx_sample_type;

/* Integers of 1 to 32 or 64 bits, and floats of 16, 24, 32 or 64. */
bool svx_sample_is_known(svx_sample_type type);
/* The size of the narrowest C type that holds every value. */
static inline size_t svx_sample_bytes(svx_sample_type type)
{
    if (type.bits > 32) return 8;
    return type.bits > 16 || type.kind == SVX_FLOATING ? 4 : type.bits > 8 ? 2 : 1;
}

static inline bool svx_sample_types_equal(svx_sample_type a, svx_sample_type b)
{
    return a.kind == b.kind && a.bits == b.bits;
}

/* Such as "u8" or "f32". */
typedef struct svx_sample_name {
    char text[16];
} svx_sample_name;

svx_sample_name svx_sample_type_name(svx_sample_type type);
/* Takes such a name, or one like "uint8", "unsigned char" or ImageJ's "8-bit", of a type of 1, 2, 4
 * or 8 bytes. */
bool svx_sample_type_parse(const char *name, svx_sample_type *type);

/* The same, but tries a format's own names first: pairs such as {"int", "i32"}, ended by {0}. */
bool svx_sample_type_parse_in(const char *const aliases[][2], const char *name,
                              svx_sample_type *type);

/* The samples `first`, `first` + `step`, ... of a row. Those of whole bytes are in the host's
 * order, and the others are packed from the top bit down. */
typedef struct svx_sample_run {
    const uint8_t *stored;
    size_t first, step, count;
} svx_sample_run;

/* Widens them to that C type. */
void svx_samples_widen(svx_sample_type type, svx_sample_run run, void *wide);
/* The same, but gives the samples where they are if they need no change. */
static inline const void *svx_samples_view(svx_sample_type type, svx_sample_run run, void *wide)
{
    size_t bytes = svx_sample_bytes(type);
    if ((size_t)type.bits == 8 * bytes && run.step == 1) return run.stored + run.first * bytes;
    svx_samples_widen(type, run, wide);
    return wide;
}

/* Joins the bytes `step` apart in each of three rows. */
void svx_samples_join_colours(const uint8_t *red, const uint8_t *green, const uint8_t *blue,
                              size_t step, size_t count, uint32_t *colours);

/* Reverses the bytes of each sample. */
void svx_samples_swap(svx_sample_type type, uint8_t *stored, size_t count);
void svx_samples_to_doubles(svx_sample_type type, const void *wide, size_t count, double *values);

/* Among widened floats, finds the first NaN or infinity and writes it. `count` if there is none. */
size_t svx_samples_find_not_finite(svx_sample_type type, const void *wide, size_t count,
                                   double *value);

/* `range` with its ends moved to the values that they stand for. It may be left empty. */
svx_value_range svx_samples_round(svx_sample_type type, svx_value_range range);
/* Whether a sample of that `value` is in the `range`, which need not be rounded. */
static inline bool svx_range_holds(svx_sample_type type, svx_value_range range, double value)
{
    range = svx_samples_round(type, range);
    return value >= range.low && value <= range.high;
}

/* ORs `code` into codes[i] wherever sample i is in the rounded `range`. Tells whether any is. */
bool svx_samples_mark(svx_sample_type type, const void *wide, size_t count, svx_value_range range,
                      uint8_t code, uint8_t *codes);

#endif
