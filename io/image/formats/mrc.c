/* MRC and CCP4 files: a header of 256 words, perhaps an extended one, and the samples. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "io/file/input_file.h"
#include "io/image/formats/formats.h"
#include "io/image/formats/header.h"
#include "io/image/formats/raw_array.h"

enum { HEADER_BYTES = 1024, IMOD_STAMP = 1146047817, RGB_MODE = 16, FIRST_STACK_GROUP = 401 };

/* The words that matter here. Those of an axis are followed by the other two. */
enum { NX = 0, MODE = 3, MX = 7, CELL = 10, ANGLES = 13, MAP_C = 16, MOST = 20, SPACE_GROUP = 22 };
enum { EXTENDED_BYTES = 23, STAMP = 38, IMOD_FLAGS = 39, MAP = 52 };

typedef struct words {
    const uint8_t *bytes;
    bool is_big_endian;
} words;

static int32_t whole(words w, int word)
{
    return (int32_t)svx_number_at(w.bytes + 4 * word, 4, w.is_big_endian);
}

static float real(words w, int word)
{
    int32_t bits = whole(w, word);
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Many files have a wrong stamp of their byte order, but small numbers show it too. */
static words words_of(const uint8_t *bytes)
{
    words w = {bytes, false};
    w.is_big_endian = (uint32_t)(whole(w, MODE) | whole(w, MAP_C)) > UINT16_MAX ||
                      (uint32_t)whole(w, NX) > SVX_MAX_EDGE;
    return w;
}

/* The standard of 2014 has signed bytes. IMOD has a flag for them, and other programs show it only
 * by the largest value. */
static bool has_signed_bytes(words w)
{
    if (whole(w, STAMP) == IMOD_STAMP) return whole(w, IMOD_FLAGS) & 1;
    return !(real(w, MOST) > INT8_MAX);
}

static bool describe(words w, svx_raw_array *raw)
{
    static const svx_sample_type types[] = {
        [0] = {SVX_UNSIGNED, 8},  [1] = {SVX_SIGNED, 16},    [2] = {SVX_FLOATING, 32},
        [6] = {SVX_UNSIGNED, 16}, [12] = {SVX_FLOATING, 16}, [RGB_MODE] = {SVX_UNSIGNED, 8}};
    int32_t mode = whole(w, MODE);
    *raw = (svx_raw_array){.array = {3, .named_by = "MAPS, MAPR and MAPC"},
                           .is_big_endian = w.is_big_endian,
                           .source.begin =
                               HEADER_BYTES + (uint64_t)(uint32_t)whole(w, EXTENDED_BYTES)};
    for (int i = 0; i < 3; i++) {
        int32_t axis = whole(w, MAP_C + i);
        raw->array.extents[i] = whole(w, NX + i);
        raw->array.names[i] = "xyz"[axis >= 1 && axis <= 3 ? axis - 1 : i];
    }
    svx_array_reverse(&raw->array, mode == RGB_MODE ? 3 : 1);
    if (mode >= 0 && mode <= RGB_MODE) raw->type = types[mode];
    if (mode == 0 && has_signed_bytes(w)) raw->type.kind = SVX_SIGNED;
    return raw->type.bits > 0;
}

/* Files from before 2000 have no mark, but their length is that which the header gives. */
bool svx_is_mrc(const svx_head *head)
{
    words w = words_of(head->bytes);
    svx_raw_array raw;
    if (memcmp(head->bytes + 4 * MAP, "MAP", 3) == 0 && (uint32_t)whole(w, MODE) <= UINT8_MAX)
        return true;
    return head->count >= HEADER_BYTES && describe(w, &raw) && svx_raw_bytes(&raw) > 0 &&
           (double)raw.source.begin + svx_raw_bytes(&raw) == (double)head->file_bytes;
}

svx_status svx_index_mrc(const svx_indexer *in)
{
    uint8_t bytes[HEADER_BYTES];
    if (!svx_read_fully(in->descriptor, 0, sizeof bytes, bytes))
        return svx_refuse(in, "is cut short in its MRC header; copy or save it again");
    words w = words_of(bytes);
    svx_raw_array raw;
    if (!describe(w, &raw))
        return svx_refuse(in,
                          "is an MRC file of mode %" PRId32 ", which is not read; save it in "
                          "mode 0, 1, 2, 6 or 12",
                          whole(w, MODE));
    if (whole(w, SPACE_GROUP) >= FIRST_STACK_GROUP && whole(w, MX + 2) != whole(w, NX + 2))
        return svx_refuse(in, "is a stack of several volumes; save one alone");
    double edges[3] = {0};
    for (int i = 0; i < 3; i++) {
        if (real(w, ANGLES + i) != 0 && fabsf(real(w, ANGLES + i) - 90) > 0.01F)
            return svx_refuse(in, "has a cell with oblique angles; resample it on square voxels");
        if (whole(w, MX + i) > 0) edges[i] = real(w, CELL + i) / (double)whole(w, MX + i);
    }
    svx_calibrate(in, edges, 1e-10, "the MRC header");
    return svx_index_raw_array(in, &raw);
}
