#include "grid/story.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "grid/wishes.svx.h"

story begin_story(svx_context *ctx, svx_domain domain, double fill, uint64_t seed)
{
    story s = {model_of_noise(ctx, domain, 26, fill, seed), .seed = seed};
    s.inserts = test_host(s.m.volume);
    s.removals = test_host(s.m.volume);
    model_build(&s.m, seed);
    return s;
}

static svx_point stepped(svx_point at, int place)
{
    return (svx_point){at.z + place / 9 - 1, at.y + place / 3 % 3 - 1, at.x + place % 3 - 1};
}

/* Whether the voxel's neighbours are all in the window, or past a closed face. */
static bool is_in_sight(const model *m, size_t voxel)
{
    svx_point at = model_point(m, voxel);
    const int32_t coordinates[] = {at.z, at.y, at.x};
    for (int axis = 0; axis < 3; axis++)
        if (m->domain.shape[axis] == 0 && (coordinates[axis] == m->window.begin[axis] ||
                                           coordinates[axis] == m->window.end[axis] - 1))
            return false;
    return true;
}

void request(svx_grid *grid, const uint32_t *wishes)
{
    svx_field *bits = NULL;
    assert_ok(grid->ctx, svx_field_create(grid, "wishes", SVX_I32, 0, &bits));
    assert_ok(grid->ctx, svx_field_write(bits, wishes));
    assert_ok(grid->ctx, SVX_RUN(grid, wish, NULL, .bits = bits));
    svx_field_destroy(bits);
}

svx_point *own_points(const svx_grid *grid)
{
    svx_point *ours = test_host(svx_grid_owned(grid) * sizeof *ours);
    assert_ok(grid->ctx, svx_grid_points(grid, svx_grid_owned(grid), ours));
    return ours;
}

void request_at_random(story *s, double removing, double inserting)
{
    const model *m = &s->m;
    uint32_t *by_voxel = test_host(m->volume * sizeof *by_voxel);
    for (size_t v = 0; v < m->volume; v++) {
        if (!m->active[v]) continue;
        if (test_uniform(&s->seed) < removing) by_voxel[v] = 1 << 27, s->removals[v] = true;
        if (!is_in_sight(m, v) || test_uniform(&s->seed) >= inserting) continue;
        for (int k = 0; k < 3; k++) {
            int place = (int)(test_random(&s->seed) % 27);
            size_t target = model_voxel(m, stepped(model_point(m, v), place));
            by_voxel[v] |= 1U << place;
            if (target != SIZE_MAX) s->inserts[target] = true;
        }
    }
    const svx_point *ours = own_points(m->grid);
    uint32_t *wishes = test_host(svx_grid_owned(m->grid) * sizeof *wishes);
    for (size_t i = 0; i < svx_grid_owned(m->grid); i++)
        wishes[i] = by_voxel[model_voxel(m, ours[i])];
    request(m->grid, wishes);
}

uint8_t *random_blob(story *s)
{
    static const double fills[] = {0.02, 0.5, 1, 1};
    const model *m = &s->m;
    uint8_t *blob = test_host(m->volume);
    svx_point centre = model_point(m, test_random(&s->seed) % m->volume);
    double radius = 2 + 14 * test_uniform(&s->seed), fill = fills[test_random(&s->seed) % 4];
    for (size_t v = 0; v < m->volume; v++) {
        svx_point at = model_point(m, v);
        blob[v] = hypot(at.z - centre.z, hypot(at.y - centre.y, at.x - centre.x)) < radius &&
                  test_uniform(&s->seed) < fill;
    }
    return blob;
}

void queue_blob(story *s, bool insert)
{
    size_t count = 0;
    const uint8_t *blob = random_blob(s);
    const svx_point *points = model_share(&s->m, blob, &count);
    assert_ok(s->m.ctx, (insert ? svx_grid_insert : svx_grid_remove)(s->m.grid, count, points));
    for (size_t v = 0; v < s->m.volume; v++) (insert ? s->inserts : s->removals)[v] |= blob[v];
}

void forget_queue(story *s)
{
    assert_null(s->m.grid->requests);
    memset(s->inserts, 0, s->m.volume);
    memset(s->removals, 0, s->m.volume);
}

void expect_commit(story *s)
{
    for (size_t v = 0; v < s->m.volume; v++) s->inserts[v] |= s->m.active[v] && !s->removals[v];
    model_become(&s->m, s->inserts);
    forget_queue(s);
}

void commit(story *s)
{
    assert_ok(s->m.ctx, svx_grid_commit(s->m.grid));
    expect_commit(s);
}

void expect_morphed(model *m, svx_neighbourhood neighbourhood, bool dilate)
{
    uint8_t *next = test_host(m->volume);
    for (size_t v = 0; v < m->volume; v++) {
        int active = 0;
        for (int place = 0; place < 27; place++) {
            svx_point step = stepped((svx_point){0, 0, 0}, place);
            if (neighbourhood == SVX_STAR && abs(step.z) + abs(step.y) + abs(step.x) > 1) continue;
            size_t beside = model_voxel(m, stepped(model_point(m, v), place));
            active += beside != SIZE_MAX && m->active[beside];
        }
        next[v] = dilate ? active > 0 : active == (int)neighbourhood + 1;
    }
    model_become(m, next);
}

void morph(model *m, svx_neighbourhood neighbourhood, bool dilate)
{
    assert_ok(m->ctx, (dilate ? svx_grid_dilate : svx_grid_erode)(m->grid, neighbourhood));
    expect_morphed(m, neighbourhood, dilate);
}

svx_status (*const set_operations[])(svx_grid *, const svx_grid *) = {
    svx_grid_unite, svx_grid_intersect, svx_grid_subtract};

svx_grid *grid_of(const model *m, const uint8_t *active)
{
    size_t count = 0;
    const svx_point *points = model_share(m, active, &count);
    svx_grid *grid = NULL;
    assert_ok(m->ctx, svx_grid_from_points(m->ctx, &m->domain, count, points, &grid));
    return grid;
}

void combine(model *m, set_operation operation, uint8_t *theirs)
{
    svx_grid *other = grid_of(m, theirs);
    assert_ok(m->ctx, set_operations[operation](m->grid, other));
    svx_grid_destroy(other);
    for (size_t v = 0; v < m->volume; v++)
        theirs[v] = operation == UNITE ? m->active[v] || theirs[v]
                                       : m->active[v] && theirs[v] == (operation == INTERSECT);
    model_become(m, theirs);
}

void dilate_in_sight(model *m, svx_neighbourhood neighbourhood)
{
    uint8_t *in_sight = test_host(m->volume);
    for (size_t v = 0; v < m->volume; v++) in_sight[v] = is_in_sight(m, v);
    combine(m, INTERSECT, in_sight);
    morph(m, neighbourhood, true);
}
