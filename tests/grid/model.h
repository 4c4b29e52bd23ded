/* A grid with a field of each type, beside dense arrays that say what it should hold. */
#ifndef SVX_TESTS_MODEL_H
#define SVX_TESTS_MODEL_H

#include "src/grid/field/field.h"
#include "support/failing.h"

enum { MODEL_FIELDS = 5 };

/* Every rank keeps the whole `window`: the domain, or as much of an open axis as the test needs. */
typedef struct model {
    svx_context *ctx;
    svx_domain domain;
    svx_box window;
    size_t volume;
    uint8_t *active;
    double *values[MODEL_FIELDS]; /* the background where not active */
    svx_grid *grid;
    svx_field *fields[MODEL_FIELDS];
} model;

/* Open axes get a window of `open_edge` voxels about 0. There is no grid yet. */
model model_of_noise(svx_context *ctx, svx_domain domain, int open_edge, double fill,
                     uint64_t seed);
svx_point model_point(const model *m, size_t voxel);
/* Wraps around periodic axes. SIZE_MAX outside the window. */
size_t model_voxel(const model *m, svx_point at);
/* This rank's turns among the voxels for which `chosen` is set, and their number. */
svx_point *model_share(const model *m, const uint8_t *chosen, size_t *count);

/* Gives `m->grid` its fields, with random values. */
void model_add_fields(model *m, uint64_t seed);
void model_scramble_fields(model *m, uint64_t seed);
/* Makes `active` the model's voxels, as a change of the grid would. */
void model_become(model *m, const uint8_t *active);
/* Makes the grid from points, and its fields. */
void model_build(model *m, uint64_t seed);

/* Compares the voxels, every field with its ghosts and checksum, and one field by coordinate. */
void model_check(const model *m);

/* The call must fail with SVX_ERR_ARGUMENT, and a message that holds `words`. */
#define assert_refused(ctx, call, words)                                                           \
    (assert_status(ctx, call, SVX_ERR_ARGUMENT), check_message(ctx, words))
void check_message(const svx_context *ctx, const char *words);

#endif
