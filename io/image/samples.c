#include "io/image/samples.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "io/ moves bytes as little-endian words");

#define LOW_BITS 0x0101010101010101

bool svx_sample_is_known(svx_sample_type type)
{
    if (type.kind == SVX_FLOATING && (type.bits < 16 || type.bits % 8 != 0)) return false;
    return (type.bits >= 1 && type.bits <= 32) || type.bits == 64;
}

svx_sample_name svx_sample_type_name(svx_sample_type type)
{
    svx_sample_name name = {"rgb"};
    if (type.kind == SVX_COLOUR) return name;
    snprintf(name.text, sizeof name.text, "%c%d", "uif"[type.kind], type.bits);
    return name;
}

bool svx_sample_type_parse(const char *name, svx_sample_type *type)
{
    /* Alone, "32-bit", "float" and "long" mean different types to different programs. */
    static const struct {
        svx_sample_type type;
        const char *spellings;
    } types[] = {
        {{SVX_UNSIGNED, 8}, " u8 uint8 uint8t uchar unsignedchar 8bit 8bitunsigned "},
        {{SVX_UNSIGNED, 16},
         " u16 uint16 uint16t ushort unsignedshort unsignedshortint 16bit "
         "16bitunsigned "},
        {{SVX_UNSIGNED, 32}, " u32 uint32 uint32t uint unsignedint 32bitunsigned "},
        {{SVX_UNSIGNED, 64}, " u64 uint64 uint64t ulonglong unsignedlonglong unsignedlonglongint "},
        {{SVX_SIGNED, 8}, " i8 int8 int8t signedchar 8bitsigned "},
        {{SVX_SIGNED, 16},
         " i16 int16 int16t short shortint signedshort signedshortint "
         "16bitsigned "},
        {{SVX_SIGNED, 32}, " i32 int32 int32t signedint 32bitsigned "},
        {{SVX_SIGNED, 64},
         " i64 int64 int64t longlong longlongint signedlonglong "
         "signedlonglongint "},
        {{SVX_FLOATING, 16}, " f16 float16 "},
        {{SVX_FLOATING, 32}, " f32 float32 single 32bitreal 32bitfloat "},
        {{SVX_FLOATING, 64}, " f64 float64 double 64bitreal 64bitfloat "}};
    char word[32] = " ";
    size_t length = 1;
    for (; *name && length + 2 < sizeof word; name++)
        if (!strchr(" -_", *name)) word[length++] = (char)tolower((unsigned char)*name);
    word[length] = ' ';
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        *type = types[i].type;
        if (!*name && strstr(types[i].spellings, word)) return true;
    }
    return false;
}

bool svx_sample_type_parse_in(const char *const aliases[][2], const char *name,
                              svx_sample_type *type)
{
    while (**aliases && strcasecmp(name, **aliases) != 0) aliases++;
    return svx_sample_type_parse(**aliases ? (*aliases)[1] : name, type);
}

static uint32_t sample_at(const uint8_t *stored, size_t bits, size_t i)
{
    uint64_t window = 0;
    size_t begin = i * bits, end = begin + bits, byte = begin / 8;
    if (bits % 8 == 0) {
        for (size_t k = 0; k < bits / 8; k++) window |= (uint64_t)stored[byte + k] << 8 * k;
        return (uint32_t)window;
    }
    while (8 * byte < end) window = window << 8 | stored[byte++];
    return (uint32_t)(window >> (8 * byte - end) & ((UINT64_C(1) << bits) - 1));
}

/* Floats of 16 and 24 bits follow IEEE 754, with exponents of 5 and 7 bits. */
static float short_float(uint32_t sample, int bits)
{
    int digits = bits == 16 ? 10 : 16, top = bits == 16 ? 31 : 127;
    int exponent = (int)(sample >> digits) & top, fraction = (int)sample & ((1 << digits) - 1);
    float size = exponent == top ? (fraction ? NAN : INFINITY)
                 : exponent == 0
                     ? ldexpf((float)fraction, 1 - top / 2 - digits)
                     : ldexpf((float)(fraction + (1 << digits)), exponent - top / 2 - digits);
    return sample >> (bits - 1) ? -size : size;
}

static void widen_mask(const uint8_t *stored, size_t first, size_t count, uint8_t *wide)
{
    size_t i = 0;
    for (; i < count && (first + i) % 8 != 0; i++) wide[i] = sample_at(stored, 1, first + i);
#ifdef __AVX2__
    const __m256i spread = _mm256_setr_epi64x(0, LOW_BITS, 2 * LOW_BITS, 3 * LOW_BITS);
    for (int32_t four = 0; i + 32 <= count; i += 32) {
        memcpy(&four, stored + (first + i) / 8, sizeof four);
        __m256i bits = _mm256_and_si256(_mm256_shuffle_epi8(_mm256_set1_epi32(four), spread),
                                        _mm256_set1_epi64x(0x0102040810204080));
        _mm256_storeu_si256((__m256i *)(wide + i), _mm256_min_epu8(bits, _mm256_set1_epi8(1)));
    }
#endif
    for (; i + 8 <= count; i += 8) {
        /* The product lays copies nine bits apart, so byte k ends in bit 7 - k. */
        uint64_t eight = stored[(first + i) / 8] * 0x8040201008040201 >> 7 & LOW_BITS;
        memcpy(wide + i, &eight, sizeof eight);
    }
    for (; i < count; i++) wide[i] = sample_at(stored, 1, first + i);
}

void svx_samples_widen(svx_sample_type type, svx_sample_run run, void *wide)
{
    const uint8_t *stored = run.stored;
    size_t first = run.first, step = run.step, count = run.count;
    size_t bytes = svx_sample_bytes(type), bits = (size_t)type.bits;
    if (bits == 8 * bytes && step == 1) {
        memcpy(wide, stored + first * bytes, count * bytes);
    } else if (bits == 8 * bytes) {
        for (size_t byte = 0; byte < bytes; byte++)
            for (size_t i = 0; i < count; i++)
                ((uint8_t *)wide)[i * bytes + byte] = stored[(first + i * step) * bytes + byte];
    } else if (bits == 1 && type.kind == SVX_UNSIGNED && step == 1) {
        widen_mask(stored, first, count, wide);
    } else if (type.kind == SVX_FLOATING) {
        for (size_t i = 0; i < count; i++)
            ((float *)wide)[i] = short_float(sample_at(stored, bits, first + i * step), type.bits);
    } else {
        uint32_t sign = type.kind == SVX_SIGNED ? 1U << (bits - 1) : 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t value = (sample_at(stored, bits, first + i * step) ^ sign) - sign;
            if (bytes == 1) ((uint8_t *)wide)[i] = (uint8_t)value;
            if (bytes == 2) ((uint16_t *)wide)[i] = (uint16_t)value;
            if (bytes == 4) ((uint32_t *)wide)[i] = value;
        }
    }
}

void svx_samples_join_colours(const uint8_t *red, const uint8_t *green, const uint8_t *blue,
                              size_t step, size_t count, uint32_t *colours)
{
    for (size_t i = 0; i < count; i++)
        colours[i] = (uint32_t)(red[i * step] << 16 | green[i * step] << 8 | blue[i * step]);
}

static inline void reverse_each(uint8_t *stored, size_t count, size_t bytes)
{
    for (size_t i = 0; i < count; i++, stored += bytes) {
        for (size_t k = 0; k < bytes / 2; k++) {
            uint8_t kept = stored[k];
            stored[k] = stored[bytes - 1 - k];
            stored[bytes - 1 - k] = kept;
        }
    }
}

/* A constant size lets each loop be vectorised. */
void svx_samples_swap(svx_sample_type type, uint8_t *stored, size_t count)
{
    if (type.bits == 16) reverse_each(stored, count, 2);
    if (type.bits == 24) reverse_each(stored, count, 3);
    if (type.bits == 32) reverse_each(stored, count, 4);
    if (type.bits == 64) reverse_each(stored, count, 8);
}

size_t svx_samples_find_not_finite(svx_sample_type type, const void *wide, size_t count,
                                   double *value)
{
    const float *singles = wide;
    const double *doubles = wide;
    int any = 0;
    if (type.bits == 64)
        for (size_t i = 0; i < count; i++) any |= !isfinite(doubles[i]);
    else
        for (size_t i = 0; i < count; i++) any |= !isfinite(singles[i]);
    for (size_t i = 0; any && i < count; i++) {
        double sample = type.bits == 64 ? doubles[i] : singles[i];
        if (isfinite(sample)) continue;
        *value = sample;
        return i;
    }
    return count;
}

svx_value_range svx_samples_round(svx_sample_type type, svx_value_range range)
{
    if (type.kind != SVX_FLOATING) return (svx_value_range){ceil(range.low), floor(range.high)};
    return type.bits == 64 ? range : (svx_value_range){(float)range.low, (float)range.high};
}

/* Comparing in the samples' own type fits the most samples into a vector register. */
#define DEFINE_LOOPS(T, least, most)                                                               \
    static bool mark_##T(const void *wide, size_t count, svx_value_range range, uint8_t code,      \
                         uint8_t *restrict codes)                                                  \
    {                                                                                              \
        if (range.low > (double)(most) || range.high < (double)(least)) return false;              \
        T low = CLAMP(T, range.low, least, most), high = CLAMP(T, range.high, least, most);        \
        uint8_t any = 0;                                                                           \
        for (size_t i = 0; i < count; i++) {                                                       \
            T value = ((const T *)wide)[i];                                                        \
            uint8_t mark = ((value >= low) & (value <= high)) ? code : 0;                          \
            codes[i] |= mark;                                                                      \
            any |= mark;                                                                           \
        }                                                                                          \
        return any;                                                                                \
    }                                                                                              \
    static void convert_##T(const void *wide, size_t count, double *values)                        \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) values[i] = (double)((const T *)wide)[i];               \
    }
#define CLAMP(T, x, least, most)                                                                   \
    ((x) <= (double)(least) ? (T)(least) : (x) >= (double)(most) ? (T)(most) : (T)(x))

DEFINE_LOOPS(uint8_t, 0, UINT8_MAX)
DEFINE_LOOPS(uint16_t, 0, UINT16_MAX)
DEFINE_LOOPS(uint32_t, 0, UINT32_MAX)
DEFINE_LOOPS(uint64_t, 0, UINT64_MAX)
DEFINE_LOOPS(int8_t, INT8_MIN, INT8_MAX)
DEFINE_LOOPS(int16_t, INT16_MIN, INT16_MAX)
DEFINE_LOOPS(int32_t, INT32_MIN, INT32_MAX)
DEFINE_LOOPS(int64_t, INT64_MIN, INT64_MAX)
DEFINE_LOOPS(float, -INFINITY, INFINITY)
DEFINE_LOOPS(double, -INFINITY, INFINITY)

#define LOOPS(T) [sizeof(T)] = {mark_##T, convert_##T}

/* By kind and by bytes. */
static const struct {
    bool (*mark)(const void *, size_t, svx_value_range, uint8_t, uint8_t *);
    void (*convert)(const void *, size_t, double *);
} loops[][9] = {
    [SVX_UNSIGNED] = {LOOPS(uint8_t), LOOPS(uint16_t), LOOPS(uint32_t), LOOPS(uint64_t)},
    [SVX_SIGNED] = {LOOPS(int8_t), LOOPS(int16_t), LOOPS(int32_t), LOOPS(int64_t)},
    [SVX_FLOATING] = {LOOPS(float), LOOPS(double)},
    [SVX_COLOUR] = {LOOPS(uint32_t)},
};

void svx_samples_to_doubles(svx_sample_type type, const void *wide, size_t count, double *values)
{
    loops[type.kind][svx_sample_bytes(type)].convert(wide, count, values);
}

bool svx_samples_mark(svx_sample_type type, const void *wide, size_t count, svx_value_range range,
                      uint8_t code, uint8_t *codes)
{
    return loops[type.kind][svx_sample_bytes(type)].mark(wide, count, range, code, codes);
}
