/* What a grid remembers of the image that it was read from. All zeros stand for no image. */
#ifndef SVX_GRID_SCAN_FACTS_H
#define SVX_GRID_SCAN_FACTS_H

/* Checkpoints hold these numbers. */
typedef enum svx_edges_source {
    SVX_EDGES_PLAIN,     /* the user's, or cubes that the file does not contradict */
    SVX_EDGES_FROM_FILE, /* the proportions of the file's calibration */
    SVX_EDGES_IN_DOUBT   /* cubes, though the file gives two unequal edges; it lacks the third */
} svx_edges_source;

typedef struct svx_scan_facts {
    int mirror, refine; /* as in svx_selection */
    svx_edges_source edges;
} svx_scan_facts;

static inline int svx_scan_mirror(svx_scan_facts scan)
{
    return scan.mirror ? scan.mirror : 1;
}

static inline int svx_scan_refine(svx_scan_facts scan)
{
    return scan.refine ? scan.refine : 1;
}

#endif
