/* One walk through a TIFF file, which checks its structure and lists its images. */
#ifndef SVX_IO_IMAGE_FORMATS_TIFF_WALK_H
#define SVX_IO_IMAGE_FORMATS_TIFF_WALK_H

#include "io/image/formats/tiff/description.h"
#include "io/image/formats/tiff/ome.h"

/* The most seams between a stack's pieces that are compared. */
enum { SVX_MOST_SEAMS = 8 };

/* One flat image of the file: a page, or a plane of one whose planes are slices. */
typedef struct svx_tiff_entry {
    svx_tiff_place place;
    size_t directory; /* counting thumbnails too, as OME does */
} svx_tiff_entry;

typedef struct svx_tiff_walk {
    const svx_indexer *in;
    bool is_slice; /* of a folder. Those that were split from a stack often keep its description. */
    svx_arena scratch;
    svx_tiff_source source;
    TIFF *tiff;
    svx_tiff_page first;
    svx_tiff_claim claim; /* of the first page, but `images` sums over the pieces so far */
    svx_ome ome;
    svx_ome_run *runs;
    size_t pieces;
    int64_t seams[SVX_MOST_SEAMS];
    size_t directories, pages, capacity;
    svx_tiff_entry *entries;
} svx_tiff_walk;

/* The walk needs its `in`, `is_slice` and `scratch`. Sets the layout's type and the size of a
 * slice. */
svx_status svx_tiff_walk_pages(svx_tiff_walk *w);
void svx_tiff_end_walk(svx_tiff_walk *w);
/* SVX_ERR_INPUT, for a file in which a second series begins at that page. */
svx_status svx_tiff_refuse_series(const svx_tiff_walk *w, size_t page);

/* The layout has them joined, and a piece begins at each of the slices `seams`, which ascend. They
 * are one volume if slices differ about as little across the seams as beside them. */
svx_status svx_compare_seams(const svx_indexer *in, size_t count, const int64_t *seams,
                             bool *is_one_volume);

#endif
