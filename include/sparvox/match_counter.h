/* sparvox/match_counter.h: the objects that match a query most often, from an inverted index.
 *
 * Answers are exact and sorted: by falling count, and then by rising id. They do not depend on the
 * back end, the thread count or the rank count. */
#ifndef SVX_MATCH_COUNTER_H
#define SVX_MATCH_COUNTER_H

#include <sparvox/core.h>
#include <sparvox/match_view.h>

SVX_BEGIN_DECLS

enum {
    SVX_MATCH_ATTRIBUTES = 1 << 15, /**< Attributes are numbered below this. */
    SVX_MATCH_MAX_COUNT = 65535,    /**< The highest count that a query may give an object. */
    SVX_MATCH_MAX_K = 4096          /**< The most matches that a query may ask for. */
};

/** Posting i says that objects[i] has values[i] for attributes[i]. An object may have any number of
 * values for an attribute, and a posting that is repeated counts each time. */
typedef struct svx_postings {
    size_t count;
    const uint32_t *objects, *attributes, *values; /**< In back-end memory, in any order. */
} svx_postings;

/** Adds `weight`, which is at least 1, to an object's count for each value from `low` to `high`,
 * both included, that it has for `attribute`. */
typedef struct svx_match_range {
    uint32_t attribute, low, high, weight;
} svx_match_range;

typedef struct svx_match_query {
    size_t k; /**< How many matches are wanted. */
    size_t range_count;
    const svx_match_range *ranges; /**< They may overlap. */
} svx_match_query;

/** An object with count 0 is no match. Where matches run out, places have object -1 and count 0. */
typedef struct svx_match {
    int64_t object;
    uint64_t count;
} svx_match;

typedef struct svx_match_counter svx_match_counter;

/** Indexes objects 0 to `objects` - 1. Borrows `ctx` but not the postings. Synchronises. On failure
 * `*out` is NULL. SVX_ERR_LIMIT: more than 2^32 objects, or 2^32 postings or more. */
SVX_API svx_status svx_match_counter_create(svx_context *ctx, size_t objects, svx_postings postings,
                                            svx_match_counter **out);
SVX_API void svx_match_counter_destroy(svx_match_counter *counter); /**< Accepts NULL. */
SVX_API svx_match_view svx_match_counter_get_view(const svx_match_counter *counter);

/** Answers `n` queries. They and `best` are in host memory; each query has the next `k` places of
 * `best`. Synchronises. SVX_ERR_LIMIT: a `k` or a count is past its limit. */
SVX_API svx_status svx_match_counter_top(const svx_match_counter *counter, size_t n,
                                         const svx_match_query *queries, svx_match *best);

/** The same over all ranks' objects, numbered in rank order. Collective: every rank passes the same
 * queries and gets the same answers. SVX_ERR_LIMIT also if they have more than 2^26 places. */
SVX_API svx_status svx_match_counter_top_global(const svx_match_counter *counter, size_t n,
                                                const svx_match_query *queries, svx_match *best);

/** Without an index: writes the `k` highest of `n` counts in back-end memory to `best` in host
 *  memory. `k` and the counts may have any size, but `n` must be below 2^32. Synchronises. */
SVX_API svx_status svx_top_counts(svx_context *ctx, size_t n, const uint64_t *counts, size_t k,
                                  svx_match *best);

/** The same for the ranks' counts laid end to end, with one `k` of at most 2^26. Collective. */
SVX_API svx_status svx_top_counts_global(svx_context *ctx, size_t n, const uint64_t *counts,
                                         size_t k, svx_match *best);

SVX_END_DECLS
#endif
