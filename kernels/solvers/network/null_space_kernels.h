/* Singular clusters. Each item is an owned block. A piece is a connected part of a block, and a
 * cluster's sums are kept at its root piece; see src/grid/components/components.h. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_NULL_SPACE_KERNELS_H
#define SVX_KERNELS_SOLVERS_NETWORK_NULL_SPACE_KERNELS_H

#include <math.h>

#include <sparvox/detail/atomic.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/word_shared.h"

enum { SVX_HAS_SHIFT = 1, SVX_REGULAR = 2 };

typedef struct svx_clusters {
    svx_numbering_view voxels;
    const uint32_t *first, *root;
    const uint64_t *pieces;
    const uint64_t *leads; /* not 0 at a cluster's first piece */
    uint64_t *flags, *sizes;
} svx_clusters;

/* An iterator over a piece's voxels, in order. */
typedef struct svx_walk {
    size_t word, end, piece_word;
    uint64_t rest;
    uint32_t voxel;
} svx_walk;

SVX_FN svx_walk svx_walk_of(svx_clusters clusters, size_t block, size_t piece)
{
    svx_walk walk = {block * SVX_BLOCK_WORDS, (block + 1) * SVX_BLOCK_WORDS - 1,
                     piece * SVX_BLOCK_WORDS, clusters.pieces[piece * SVX_BLOCK_WORDS], 0};
    return walk;
}

SVX_FN bool svx_walk_on(svx_clusters clusters, svx_walk *walk)
{
    for (; !walk->rest && walk->word < walk->end; walk->word++)
        walk->rest = clusters.pieces[++walk->piece_word];
    if (!walk->rest) return false;
    walk->voxel = svx_number_of(clusters.voxels, walk->word, svx_lowest_bit(walk->rest));
    walk->rest &= walk->rest - 1;
    return true;
}

SVX_FN bool svx_is_singular(svx_clusters clusters, size_t piece)
{
    return clusters.flags[clusters.root[piece]] == 0;
}

SVX_MAP(classify_clusters, svx_clusters clusters; const double *shift; double least_shift;)
{
    for (size_t piece = a.clusters.first[i]; piece < a.clusters.first[i + 1]; piece++) {
        uint64_t flags = 0, *tally = &a.clusters.flags[a.clusters.root[piece]];
        for (svx_walk walk = svx_walk_of(a.clusters, i, piece); svx_walk_on(a.clusters, &walk);)
            flags |= (a.shift[walk.voxel] > 0 ? SVX_HAS_SHIFT : 0) |
                     (a.shift[walk.voxel] >= a.least_shift ? SVX_REGULAR : 0);
        if (flags & ~svx_atomic_load_64(tally)) svx_atomic_or_64(tally, flags);
    }
}

/* At the first voxel of each singular cluster, adds `from` there, or without that 1, to `to`.
 * Counts those clusters, and those whose shifts are too small but not all 0. */
SVX_TOTAL(add_at_pins, svx_clusters clusters; const double *from; double *to;)
{
    uint32_t singular = 0, nearly_singular = 0;
    for (size_t piece = a.clusters.first[i]; piece < a.clusters.first[i + 1]; piece++) {
        if (!a.clusters.leads[piece]) continue;
        nearly_singular += a.clusters.flags[piece] == SVX_HAS_SHIFT;
        svx_walk walk = svx_walk_of(a.clusters, i, piece);
        if (!svx_is_singular(a.clusters, piece) || !svx_walk_on(a.clusters, &walk)) continue;
        a.to[walk.voxel] += a.from ? a.from[walk.voxel] : 1;
        singular++;
    }
    return svx_terms(singular, nearly_singular, 0);
}

/* In whole multiples of `quantum`, so that the order of the additions does not matter. */
typedef struct svx_cluster_sums {
    double quantum;
    uint64_t *values, *magnitudes;
} svx_cluster_sums;

SVX_MAP(sum_singular, svx_clusters clusters; const double *values; svx_cluster_sums sums;)
{
    for (size_t piece = a.clusters.first[i]; piece < a.clusters.first[i + 1]; piece++) {
        if (!svx_is_singular(a.clusters, piece)) continue;
        double sum = 0, magnitude = 0;
        for (svx_walk walk = svx_walk_of(a.clusters, i, piece); svx_walk_on(a.clusters, &walk);) {
            sum += a.values[walk.voxel] / a.sums.quantum;
            magnitude += fabs(a.values[walk.voxel]) / a.sums.quantum;
        }
        uint32_t root = a.clusters.root[piece];
        svx_atomic_add_64(&a.sums.values[root], (uint64_t)(int64_t)sum);
        svx_atomic_add_64(&a.sums.magnitudes[root], (uint64_t)magnitude);
    }
}

/* Adds `factor` times each singular cluster's mean to its `values`. */
SVX_MAP(add_means, svx_clusters clusters; svx_cluster_sums totals; double factor; double *values;)
{
    for (size_t piece = a.clusters.first[i]; piece < a.clusters.first[i + 1]; piece++) {
        if (!svx_is_singular(a.clusters, piece)) continue;
        uint32_t root = a.clusters.root[piece];
        double sum = (double)(int64_t)a.totals.values[root], size = (double)a.clusters.sizes[root];
        for (svx_walk walk = svx_walk_of(a.clusters, i, piece); svx_walk_on(a.clusters, &walk);)
            a.values[walk.voxel] += a.factor * (sum / size) * a.totals.quantum;
    }
}

/* The magnitude of the sum over a piece's cluster, if that is singular. A sum that single precision
 * or the quantum could explain counts as 0. */
SVX_FN double svx_imbalance(svx_clusters clusters, svx_cluster_sums totals, size_t piece)
{
    uint32_t root = clusters.root[piece];
    double sum = fabs((double)(int64_t)totals.values[root]);
    double slack = 1e-6 * (double)totals.magnitudes[root] + (double)clusters.sizes[root];
    return sum > slack ? sum * totals.quantum : 0;
}

/* The rounding error in each term that would add up to this imbalance at random. */
SVX_FN double svx_noise_of(svx_clusters clusters, size_t piece, double imbalance)
{
    return imbalance / sqrt((double)clusters.sizes[clusters.root[piece]]);
}

/* Flags the unbalanced clusters in which some source is well above the noise. An imbalance beyond
 * `harmless` is accepted only as rounding error, and so tells how large the noise is. */
SVX_MAP(find_signals, svx_clusters clusters; svx_cluster_sums totals; const double *sources;
        double harmless, noise_floor, clearance; uint64_t * signals;)
{
    for (size_t piece = a.clusters.first[i]; piece < a.clusters.first[i + 1]; piece++) {
        double imbalance = svx_imbalance(a.clusters, a.totals, piece), peak = 0;
        if (imbalance == 0) continue;
        double noise = imbalance > a.harmless ? svx_noise_of(a.clusters, piece, imbalance) : 0;
        for (svx_walk walk = svx_walk_of(a.clusters, i, piece); svx_walk_on(a.clusters, &walk);)
            peak = fmax(peak, fabs(a.sources[walk.voxel]));
        if (peak > fmax(a.noise_floor, a.clearance * noise))
            svx_atomic_or_64(&a.signals[a.clusters.root[piece]], 1);
    }
}

/* Clears the sources of the unbalanced clusters that have no signal. Counts the clusters whose
 * imbalance is neither harmless nor rounding. */
SVX_TOTAL(drop_noise, svx_clusters clusters; svx_cluster_sums totals; const uint64_t *signals;
          double harmless, most_noise; double *sources;)
{
    uint32_t unsolvable = 0;
    for (size_t piece = a.clusters.first[i]; piece < a.clusters.first[i + 1]; piece++) {
        double imbalance = svx_imbalance(a.clusters, a.totals, piece);
        if (imbalance == 0) continue;
        unsolvable += a.clusters.leads[piece] && imbalance > a.harmless &&
                      svx_noise_of(a.clusters, piece, imbalance) > a.most_noise;
        if (a.signals[a.clusters.root[piece]]) continue;
        for (svx_walk walk = svx_walk_of(a.clusters, i, piece); svx_walk_on(a.clusters, &walk);)
            a.sources[walk.voxel] = 0;
    }
    return svx_terms(unsolvable, 0, 0);
}

#endif
