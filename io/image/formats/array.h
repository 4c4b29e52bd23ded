/* From the arrays in a file to one volume: which array, and which of its axes are z, y and x. */
#ifndef SVX_IO_IMAGE_FORMATS_ARRAY_H
#define SVX_IO_IMAGE_FORMATS_ARRAY_H

#include "io/image/layout.h"

typedef struct svx_array {
    int rank;
    int64_t extents[SVX_MOST_AXES];
    bool is_first_fastest; /* as in Fortran; otherwise the last axis varies fastest */
    /* What the file says of each axis: 'z', 'y', 'x', 'c' for channels, 't' for time, or 0. */
    char names[SVX_MOST_AXES];
    const char *named_by; /* such as "the attribute axistags"; NULL if the format fixes them */
} svx_array;

/* The letter for a name such as "X", "tomo_zdim" or "channel"; 0 if it tells nothing. */
char svx_axis_letter(const char *name, size_t length);
/* Whether the letter is z, y or x. */
bool svx_is_spatial(char name);

/* Reverses the axes, for a format that lists the fastest first. Unless `channels` is 0, adds a last
 * axis of so many, for which there must be room. */
void svx_array_reverse(svx_array *array, int64_t channels);

/* Sets the layout's shape, axes and channel. It must have its type. */
svx_status svx_interpret_array(const svx_indexer *in, const svx_array *array, svx_array_axes *axes);
/* Sets the layout's axes from the names of its slices, rows and columns. Those with no name take
 * what is left, in order. */
svx_status svx_name_axes(const svx_indexer *in, const char names[3], const char *named_by);

/* The named arrays that have been met in a file. Those of two axes are kept apart from volumes. */
typedef struct svx_candidates {
    size_t counts[2];
    svx_words lists[2];
    bool is_found; /* the one that the options ask for */
} svx_candidates;

/* Tells whether this one is to be read, as far as is known yet. If so, the layout has its name. */
bool svx_add_candidate(const svx_indexer *in, svx_candidates *candidates, const char *name,
                       const svx_array *array);
/* After the last. A lone volume needs no name. An array of two axes does: it may be a table. */
svx_status svx_check_candidates(const svx_indexer *in, const svx_candidates *candidates);

#endif
