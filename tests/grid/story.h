/* Changes made to a grid and to its model alike. The expect_ ones make only the model's half. */
#ifndef SVX_TESTS_STORY_H
#define SVX_TESTS_STORY_H

#include <sparvox/topology.h>

#include "grid/model.h"

static const svx_domain domains[] = {
    {.shape = {0, 0, 0}},
    {.shape = {17, 23, 16}},
    {.shape = {13, 0, 9}, .periodic = {true, false, true}},
    {.shape = {1, 2, 7}, .periodic = {true, true, true}},
    {.shape = {7, 13, 1}, .periodic = {true, true, true}},
    {.shape = {2, 9, 8}, .periodic = {true, true, true}},
    {.shape = {9, 7, 13}, .periodic = {true, true, true}},
    {.shape = {8, 1, 26}, .periodic = {true, true, true}},
    {.shape = {25, 8, 2}, .periodic = {false, true, true}},
};
enum { DOMAINS = sizeof domains / sizeof *domains };

/* A model, and the voxels that are queued for its next commit. */
typedef struct story {
    model m;
    uint8_t *inserts, *removals;
    uint64_t seed;
} story;

typedef enum set_operation { UNITE, INTERSECT, SUBTRACT } set_operation;
extern svx_status (*const set_operations[3])(svx_grid *, const svx_grid *);

story begin_story(svx_context *ctx, svx_domain domain, double fill, uint64_t seed);
/* Runs the kernel of wishes.svx.h, with one wish for each owned voxel. */
void request(svx_grid *grid, const uint32_t *wishes);
svx_point *own_points(const svx_grid *grid);
void request_at_random(story *s, double removing, double inserting);
/* Part or all of a ball, so that whole blocks come and go. */
uint8_t *random_blob(story *s);
void queue_blob(story *s, bool insert);
void forget_queue(story *s);
void expect_commit(story *s);
void commit(story *s);
void expect_morphed(model *m, svx_neighbourhood neighbourhood, bool dilate);
void morph(model *m, svx_neighbourhood neighbourhood, bool dilate);
svx_grid *grid_of(const model *m, const uint8_t *active);
void combine(model *m, set_operation operation, uint8_t *theirs);
/* Trims the grid first, so that it does not grow out of the window. */
void dilate_in_sight(model *m, svx_neighbourhood neighbourhood);

#endif
