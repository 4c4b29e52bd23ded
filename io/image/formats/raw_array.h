/* Most formats are a header over one array of raw samples. Their parsers say what the header does;
 * this checks that the samples are all there, and lays them out for the raw reader. */
#ifndef SVX_IO_IMAGE_FORMATS_RAW_ARRAY_H
#define SVX_IO_IMAGE_FORMATS_RAW_ARRAY_H

#include "io/image/formats/array.h"

typedef struct svx_raw_array {
    svx_array array;
    svx_sample_type type;
    bool is_big_endian;

    /* These are of each file that holds samples. Its `type` is set for the parser. */
    svx_source source;
    int64_t lines;  /* of text, between `source.begin` and the real beginning */
    int64_t skip;   /* bytes before the samples, once decoded; -1 if the samples are the last */
    uint64_t slack; /* how many bytes may follow them; UINT64_MAX for any number */
} svx_raw_array;

/* Of all its samples. A header can claim past 2^64. */
double svx_raw_bytes(const svx_raw_array *raw);

/* The samples are in the layout's files, if it names any, and otherwise in the indexer's own.
 * Encoded samples are decoded once here, so that damage is refused whatever the crop. */
svx_status svx_index_raw_array(const svx_indexer *in, const svx_raw_array *raw);

/* Gives the layout its files from a header's `value`: a name; a pattern with a first number, a last
 * and a step; or LIST, with one name on each of the remaining lines. */
struct svx_header;
svx_status svx_name_data_files(const svx_indexer *in, struct svx_header *header, const char *value);
/* Refuses data files that are together too small for so many bytes, however often each is named. */
svx_status svx_check_data_files_suffice(const svx_indexer *in, double bytes);

#endif
