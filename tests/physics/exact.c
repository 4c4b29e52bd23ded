#include "physics/exact.h"

#include <math.h>

#include "src/grid/field/field.h"

typedef struct network {
    size_t band;
    double *link; /* link[v * band + k] joins voxel v with voxel v + 1 + k */
    double *inlet, *outlet, through;
} network;

static void take_out(network *net, size_t v)
{
    const double *link = net->link + v * net->band;
    double total = net->inlet[v] + net->outlet[v];
    for (size_t k = 0; k < net->band; k++) total += link[k];
    if (total == 0) return;
    net->through += net->inlet[v] * net->outlet[v] / total;
    for (size_t k = 0; k < net->band; k++) {
        if (link[k] == 0) continue;
        size_t other = v + 1 + k;
        double share = link[k] / total;
        net->inlet[other] += share * net->inlet[v];
        net->outlet[other] += share * net->outlet[v];
        for (size_t j = k + 1; j < net->band; j++)
            net->link[other * net->band + (j - k - 1)] += share * link[j];
    }
}

double exact_d_eff(box b, const double *diffusivity, int axis)
{
    size_t band = box_index(b, 1, 0, 0), bytes = b.volume * sizeof(double);
    network net = {band, test_host(band * bytes), test_host(bytes), test_host(bytes), 0};
    for (size_t v = 0; v < b.volume; v++) {
        if (!b.label[v]) continue;
        double here = diffusivity[b.label[v] - 1];
        if (box_beside(b, v, 2 * axis) == SIZE_MAX) net.inlet[v] = 2 * here;
        if (box_beside(b, v, 2 * axis + 1) == SIZE_MAX) net.outlet[v] = 2 * here;
        for (int dir = 1; dir < 6; dir += 2) {
            size_t next = box_beside(b, v, dir);
            if (next == SIZE_MAX || !b.label[next]) continue;
            double there = diffusivity[b.label[next] - 1];
            net.link[v * band + (next - v - 1)] = 2 * here * there / (here + there) *
                                                  pow(box_edge(b, axis) / box_edge(b, dir / 2), 2);
        }
    }
    for (size_t v = 0; v < b.volume; v++) take_out(&net, v);
    return net.through * (double)(b.shape[axis] * b.shape[axis]) / (double)b.volume;
}

double box_edge(box b, int axis)
{
    return b.spacing[axis] > 0 ? b.spacing[axis] : 1;
}

double *box_lookup(box b, const double *of_phase)
{
    double *values = test_host(b.volume * sizeof *values);
    for (size_t v = 0; v < b.volume; v++) values[v] = b.label[v] ? of_phase[b.label[v] - 1] : 0;
    return values;
}

double exact_link(const equation *e, size_t voxel, int dir)
{
    size_t next = box_beside(e->box, voxel, dir);
    double squared = pow(box_edge(e->box, dir / 2), 2);
    if (next == SIZE_MAX) return e->faces[dir / 2][dir % 2].fixed ? 2 * e->a[voxel] / squared : 0;
    double factor = e->gain[0] ? 1 + e->gain[dir / 2][dir % 2 ? voxel : next] : 1;
    return e->box.label[next] ? factor * 2 / (1 / e->a[voxel] + 1 / e->a[next]) / squared : 0;
}

double exact_beyond(const equation *e, const double *u, size_t voxel, int dir)
{
    size_t next = box_beside(e->box, voxel, dir);
    if (next == SIZE_MAX) return e->faces[dir / 2][dir % 2].value;
    return e->box.label[next] ? u[next] : 0;
}

typedef struct mesh {
    size_t nodes;
    double *link; /* link[v * nodes + w] joins v with a later w */
    double *shift;
    long double *source, *total; /* sources of both signs cancel */
} mesh;

static bool is_free(const equation *e, size_t voxel)
{
    return voxel != SIZE_MAX && e->box.label[voxel] && !(e->fixed && e->fixed[voxel] != 0);
}

static mesh mesh_of(const equation *e, const double *start)
{
    size_t n = e->box.volume, bytes = n * sizeof(double);
    mesh m = {n, test_host(n * bytes), test_host(bytes), test_host(n * sizeof *m.source),
              test_host(n * sizeof *m.total)};
    for (size_t v = 0; v < n; v++) {
        if (!is_free(e, v)) continue;
        m.shift[v] = e->b ? e->b[v] : 0;
        m.source[v] = e->f ? e->f[v] : 0;
        for (int dir = 0; dir < 6; dir++) {
            size_t next = box_beside(e->box, v, dir);
            double link = exact_link(e, v, dir);
            if (is_free(e, next) && next > v) m.link[v * n + next] += link;
            if (is_free(e, next)) continue;
            m.shift[v] += link;
            m.source[v] += link * exact_beyond(e, start, v, dir);
        }
    }
    return m;
}

static void eliminate(mesh m, size_t v, size_t *linked)
{
    const double *link = m.link + v * m.nodes;
    size_t count = 0;
    m.total[v] = m.shift[v];
    for (size_t w = v + 1; w < m.nodes; w++)
        if (link[w] != 0) m.total[v] += link[linked[count++] = w];
    for (size_t k = 0; k < count; k++) {
        double share = link[linked[k]] / (double)m.total[v];
        m.shift[linked[k]] += share * m.shift[v];
        m.source[linked[k]] += link[linked[k]] / m.total[v] * m.source[v];
        for (size_t j = k + 1; j < count; j++)
            m.link[linked[k] * m.nodes + linked[j]] += share * link[linked[j]];
    }
}

double *exact_solve(const equation *e, const double *start)
{
    size_t n = e->box.volume, *linked = test_host(n * sizeof *linked);
    const size_t *component = box_components(e->box);
    double *u = test_host(n * sizeof *u), *shift = test_host(n * sizeof *u);
    double *size = test_host(n * sizeof *u);
    bool *floats = test_host(n * sizeof *floats);
    mesh m = mesh_of(e, start);
    for (size_t v = 0; v < n; v++) eliminate(m, v, linked);
    for (size_t v = n; v-- > 0;) {
        if (!e->box.label[v]) continue;
        double neighbour_sum = (double)m.source[v];
        for (size_t w = v + 1; w < n; w++) neighbour_sum += m.link[v * n + w] * u[w];
        u[v] = !is_free(e, v) ? start[v] : m.total[v] > 0 ? neighbour_sum / (double)m.total[v] : 0;
        floats[component[v]] |= is_free(e, v) && m.total[v] == 0;
        shift[component[v]] += start[v] - u[v];
        size[component[v]]++;
    }
    for (size_t v = 0; v < n; v++)
        if (e->box.label[v] && floats[component[v]])
            u[v] += shift[component[v]] / size[component[v]];
    return u;
}

static svx_point *all_points(box b)
{
    svx_point *points = test_host(b.volume * sizeof *points);
    for (size_t v = 0; v < b.volume; v++)
        points[v] = (svx_point){(int32_t)box_coordinate(b, v, 0), (int32_t)box_coordinate(b, v, 1),
                                (int32_t)box_coordinate(b, v, 2)};
    return points;
}

svx_field *box_field(svx_grid *grid, box b, const char *name, const double *values)
{
    svx_field *field = NULL;
    assert_ok(grid->ctx, svx_field_create(grid, name, SVX_F64, 0, &field));
    size_t count = grid->ctx->rank == 0 ? b.volume : 0;
    if (values) assert_ok(grid->ctx, svx_field_set(field, count, all_points(b), values));
    return field;
}

double *box_values(const svx_field *field, box b)
{
    double *values = test_host(b.volume * sizeof *values);
    float *narrow = field->type == SVX_F32 ? test_host(b.volume * sizeof *narrow) : NULL;
    assert_ok(field->grid->ctx,
              svx_field_get(field, b.volume, all_points(b), narrow ? (void *)narrow : values));
    for (size_t v = 0; narrow && v < b.volume; v++) values[v] = narrow[v];
    return values;
}

double box_error(box b, const double *got, const double *want)
{
    double error = 0, largest = 0;
    for (size_t v = 0; v < b.volume; v++) {
        if (!b.label[v]) continue;
        error = fmax(error, isnan(got[v] - want[v]) ? INFINITY : fabs(got[v] - want[v]));
        largest = fmax(largest, fabs(want[v]));
    }
    return error == 0 ? 0 : error / largest;
}
