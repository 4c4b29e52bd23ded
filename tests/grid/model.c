#include "grid/model.h"

#include <stdlib.h>
#include <string.h>

#include <sparvox/halo.h>

#include "kernels/backend/value_shared.h"

static const svx_type types[MODEL_FIELDS] = {SVX_F64, SVX_F32, SVX_U8, SVX_I32, SVX_F64};
static const double backgrounds[MODEL_FIELDS] = {-0.1, 0.5, 255, -7, 1e300};

model model_of_noise(svx_context *ctx, svx_domain domain, int open_edge, double fill, uint64_t seed)
{
    model m = {.ctx = ctx, .domain = domain, .volume = 1};
    for (int axis = 0; axis < 3; axis++) {
        int64_t edge = domain.shape[axis] ? domain.shape[axis] : open_edge;
        m.window.begin[axis] = domain.shape[axis] ? 0 : -open_edge / 2;
        m.window.end[axis] = m.window.begin[axis] + edge;
        m.volume *= (size_t)edge;
    }
    m.active = test_host(m.volume);
    for (size_t v = 0; v < m.volume; v++) m.active[v] = test_uniform(&seed) < fill;
    for (int f = 0; f < MODEL_FIELDS; f++) m.values[f] = test_host(m.volume * sizeof(double));
    return m;
}

svx_point model_point(const model *m, size_t voxel)
{
    int32_t at[3];
    for (int axis = 2; axis >= 0; axis--) {
        size_t edge = (size_t)(m->window.end[axis] - m->window.begin[axis]);
        at[axis] = (int32_t)(m->window.begin[axis] + (int64_t)(voxel % edge));
        voxel /= edge;
    }
    return (svx_point){at[0], at[1], at[2]};
}

size_t model_voxel(const model *m, svx_point at)
{
    int64_t coordinates[] = {at.z, at.y, at.x}, voxel = 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t edge = m->window.end[axis] - m->window.begin[axis];
        int64_t within = coordinates[axis] - m->window.begin[axis];
        if (m->domain.periodic[axis]) within = (within % edge + edge) % edge;
        if (within < 0 || within >= edge) return SIZE_MAX;
        voxel = voxel * edge + within;
    }
    return (size_t)voxel;
}

svx_point *model_share(const model *m, const uint8_t *chosen, size_t *count)
{
    svx_point *points = test_host(m->volume * sizeof *points);
    *count = 0;
    for (size_t v = (size_t)m->ctx->rank; v < m->volume; v += (size_t)m->ctx->ranks)
        if (!chosen || chosen[v]) points[(*count)++] = model_point(m, v);
    return points;
}

void model_scramble_fields(model *m, uint64_t seed)
{
    size_t count = 0;
    const svx_point *points = model_share(m, NULL, &count);
    double *typed = test_host(count * sizeof *typed);
    for (int f = 0; f < MODEL_FIELDS; f++) {
        for (size_t v = 0; v < m->volume; v++) {
            double value = (double)(test_random(&seed) >> (types[f] == SVX_U8 ? 56 : 40));
            m->values[f][v] = m->active[v] ? value : backgrounds[f];
        }
        for (size_t i = 0; i < count; i++) {
            size_t v = model_voxel(m, points[i]);
            svx_value_store(types[f], typed, i, m->active[v] ? m->values[f][v] : 1);
        }
        assert_ok(m->ctx, svx_field_set(m->fields[f], count, points, typed));
    }
}

void model_become(model *m, const uint8_t *active)
{
    for (size_t v = 0; v < m->volume; v++) {
        m->active[v] = active[v];
        for (int f = 0; !active[v] && f < MODEL_FIELDS; f++) m->values[f][v] = backgrounds[f];
    }
}

void model_add_fields(model *m, uint64_t seed)
{
    for (int f = 0; f < MODEL_FIELDS; f++) {
        const char name[] = {(char)('a' + f), 0};
        assert_ok(m->ctx, svx_field_create(m->grid, name, types[f], backgrounds[f], &m->fields[f]));
    }
    model_scramble_fields(m, seed);
}

void model_build(model *m, uint64_t seed)
{
    size_t count = 0;
    const svx_point *points = model_share(m, m->active, &count);
    assert_ok(m->ctx, svx_grid_from_points(m->ctx, &m->domain, count, points, &m->grid));
    model_add_fields(m, seed);
}

static uint64_t mix(uint64_t bits)
{
    return test_random(&bits);
}

/* Straight from the definition in docs/reference/grids.md, so it knows nothing of ranks. */
static uint64_t plain_checksum(const model *m, int f)
{
    uint64_t sum = 0;
    for (size_t v = 0; v < m->volume; v++) {
        if (!m->active[v]) continue;
        svx_point at = model_point(m, v);
        uint64_t key = svx_block_key(at.z >> 3, at.y >> 3, at.x >> 3), bits = 0;
        uint64_t place = (uint64_t)(at.z & 7) << 6 | (uint64_t)((at.y & 7) << 3 | (at.x & 7));
        double typed = 0;
        svx_value_store(types[f], &typed, 0, m->values[f][v]);
        memcpy(&bits, &typed, sizeof bits);
        sum += mix(mix(mix(key) + place) ^ bits);
    }
    return sum;
}

static void check_by_coordinate(const model *m, int f)
{
    svx_context *ctx = m->ctx;
    svx_field *field = m->fields[f];
    svx_point *points = calloc(m->volume + 1, sizeof *points);
    assert_non_null(points);
    double *typed = calloc(m->volume + 1, sizeof *typed);
    assert_non_null(typed);
    size_t count = 0;
    for (size_t v = (size_t)ctx->rank; v < m->volume; v += (size_t)ctx->ranks)
        points[count++] = model_point(m, m->volume - 1 - v);
    assert_ok(ctx, svx_field_get(field, count, points, typed));
    for (size_t i = 0; i < count; i++)
        assert_true(svx_value_load(types[f], typed, i) == m->values[f][model_voxel(m, points[i])]);
    free(points);
    free(typed);
}

static void check_by_order(const model *m, int f, const svx_point *ours)
{
    svx_context *ctx = m->ctx;
    svx_field *field = m->fields[f];
    double *typed = calloc(m->volume + 1, sizeof *typed);
    assert_non_null(typed);
    const svx_exchange *halo = &m->grid->voxels.halo;
    size_t size = svx_exchange_size(halo), bytes = svx_type_bytes(types[f]);
    if (~field->fresh_ghosts & SVX_NEAR_GHOSTS) {
        svx_field_view view = svx_field_edit(field);
        assert_ok(ctx, svx_halo_fill_begin(view));
        assert_ok(ctx, svx_halo_fill_end(view));
    }
    field->fresh_ghosts = SVX_NEAR_GHOSTS;
    assert_ok(ctx, svx_copy(ctx, typed, field->values, (size + 1) * bytes));
    for (size_t i = 0; i < size; i++)
        assert_true(svx_value_load(types[f], typed, i) == m->values[f][model_voxel(m, ours[i])]);
    assert_true(svx_value_load(types[f], typed, size) == backgrounds[f]);
    free(typed);

    uint64_t checksum = 0;
    assert_ok(ctx, svx_field_checksum(field, &checksum));
    assert_int_equal(checksum, plain_checksum(m, f));
}

void model_check(const model *m)
{
    svx_context *ctx = m->ctx;
    size_t active = 0, size = svx_exchange_size(&m->grid->voxels.halo);
    for (size_t v = 0; v < m->volume; v++) active += m->active[v];
    assert_int_equal(svx_grid_size(m->grid), active);
    svx_point *ours = calloc(size + 1, sizeof *ours);
    assert_non_null(ours);
    assert_ok(ctx, svx_grid_points(m->grid, size, ours));
    size_t blocks = 0;
    for (size_t i = 0; i < size; i++) {
        size_t v = model_voxel(m, ours[i]);
        assert_true(v != SIZE_MAX && m->active[v]);
        const svx_point *last = &ours[i ? i - 1 : 0];
        int32_t change = (ours[i].z ^ last->z) | (ours[i].y ^ last->y) | (ours[i].x ^ last->x);
        blocks += i < svx_grid_owned(m->grid) && (i == 0 || change >> 3);
    }
    assert_int_equal(m->grid->halo.owned, blocks); /* so none is empty */
    for (int f = 0; f < MODEL_FIELDS; f++) check_by_order(m, f, ours);
    free(ours);
    check_by_coordinate(m, (int)(active % MODEL_FIELDS));
}

void check_message(const svx_context *ctx, const char *words)
{
    if (!strstr(svx_context_message(ctx), words))
        fail_msg("\"%s\" lacks \"%s\"", svx_context_message(ctx), words);
}
