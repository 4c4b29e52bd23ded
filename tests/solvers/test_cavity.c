/* A lid-driven cavity at Re = 100, by projection on a staggered grid. Every rank steps the whole
 * flow, and they share the pressure solves. */
#include <math.h>

#include <sparvox/sparvox.h>

#include "support/test.h"

enum { N = 16, STEPS = 1800, LATE = 200 };
static const double H = 1.0 / N, DT = 0.04, VISCOSITY = 0.01;

typedef struct cavity {
    svx_context *ctx;
    svx_type type;
    bool incremental; /* solves for the pressure's change, and not for all of it */
    svx_poisson *poisson;
    svx_field *source, *potential;
    svx_point cells[N * N];
    /* Along x and y, each by the face along its own axis and then by the cell across. */
    double velocity[2][N + 1][N];
    double pressure[N][N];
} cavity;

static double rounded(const cavity *c, double value)
{
    return c->type == SVX_F32 ? (float)value : value;
}

static double gradient(double p[N][N], int axis, int face, int cell)
{
    return (axis ? p[face][cell] - p[face - 1][cell] : p[cell][face] - p[cell][face - 1]) / H;
}

static double acceleration(const cavity *c, int axis, int face, int cell)
{
    const double(*own)[N] = c->velocity[axis], (*other)[N] = c->velocity[!axis];
    double here = own[face][cell], back = own[face - 1][cell], ahead = own[face + 1][cell];
    double below = cell > 0 ? own[face][cell - 1] : -here;
    double above = cell < N - 1 ? own[face][cell + 1] : 2 * (axis == 0) - here;
    double outflow = (here + ahead) * (here + ahead) - (here + back) * (here + back) +
                     (here + above) * (other[cell + 1][face - 1] + other[cell + 1][face]) -
                     (here + below) * (other[cell][face - 1] + other[cell][face]);
    return VISCOSITY * (back + ahead + below + above - 4 * here) / (H * H) - outflow / (4 * H);
}

/* Solves -div grad p = f. Returns the iterations. */
static int solve(cavity *c, double f[N][N], double p[N][N])
{
    float narrow[N][N];
    bool floats = c->type == SVX_F32;
    size_t count = sizeof c->cells / sizeof *c->cells;
    svx_poisson_result result;
    for (int k = 0; k < N * N; k++) narrow[k / N][k % N] = (float)f[k / N][k % N];
    assert_ok(c->ctx, svx_field_set(c->source, count, c->cells, floats ? (void *)narrow : f));
    assert_ok(c->ctx, svx_poisson_solve(c->poisson, (svx_quantity){.field = c->source}, 1e-6,
                                        c->potential, &result));
    assert_ok(c->ctx, svx_field_get(c->potential, count, c->cells, floats ? (void *)narrow : p));
    for (int k = 0; k < N * N && floats; k++) p[k / N][k % N] = narrow[k / N][k % N];
    return result.iterations;
}

/* Returns the iterations, and gives the largest change of a velocity. */
static int step(cavity *c, double *change)
{
    double next[2][N + 1][N] = {0}, f[N][N], p[N][N];
    for (int axis = 0; axis < 2; axis++)
        for (int face = 1; face < N; face++)
            for (int cell = 0; cell < N; cell++)
                next[axis][face][cell] =
                    rounded(c, c->velocity[axis][face][cell] +
                                   DT * (acceleration(c, axis, face, cell) -
                                         gradient(c->pressure, axis, face, cell)));
    for (int y = 0; y < N; y++)
        for (int x = 0; x < N; x++)
            f[y][x] = (rounded(c, next[0][x][y] - next[0][x + 1][y]) +
                       rounded(c, next[1][y][x] - next[1][y + 1][x])) /
                      (H * DT);
    int iterations = solve(c, f, p);
    *change = 0;
    for (int axis = 0; axis < 2; axis++)
        for (int face = 1; face < N; face++)
            for (int cell = 0; cell < N; cell++) {
                double *old = &c->velocity[axis][face][cell];
                double now =
                    rounded(c, next[axis][face][cell] - DT * gradient(p, axis, face, cell));
                *change = fmax(*change, fabs(now - *old));
                *old = now;
            }
    for (int k = 0; k < N * N && c->incremental; k++) c->pressure[k / N][k % N] += p[k / N][k % N];
    return iterations;
}

/* Ghia, Ghia and Shin (1982), table I: the velocity along x on the vertical centre line. */
static void check_centre_line(const cavity *c)
{
    const double table[][2] = {{0.0625, -0.04192}, {0.1719, -0.10150}, {0.2813, -0.15662},
                               {0.4531, -0.21090}, {0.6172, -0.13641}, {0.7344, 0.00332},
                               {0.8516, 0.23151},  {0.9688, 0.78871}};
    const double *line = c->velocity[0][N / 2];
    for (size_t k = 0; k < sizeof table / sizeof *table; k++) {
        double at = table[k][0] / H - 0.5;
        int cell = (int)fmin(at, N - 2);
        double got = line[cell] + (at - cell) * (line[cell + 1] - line[cell]);
        assert_close(1 + got - table[k][1], 1, 0.02);
    }
}

static int everywhere(void *user, svx_point at)
{
    (void)user, (void)at;
    return 1;
}

/* The late steps may change no velocity by more than `stillness`. Returns how many iterated. */
static int run(cavity c, double stillness)
{
    svx_context *ctx = c.ctx;
    const svx_domain square = {.shape = {1, N, N}, .spacing = {H, H, H}};
    svx_grid *grid = NULL;
    assert_ok(ctx, svx_grid_from_function(ctx, &square, (svx_box){.end = {1, N, N}}, 1, everywhere,
                                          NULL, &grid));
    assert_ok(ctx, svx_field_create(grid, "source", c.type, 0, &c.source));
    assert_ok(ctx, svx_field_create(grid, "potential", c.type, 0, &c.potential));
    assert_ok(ctx, svx_poisson_create(grid, &(svx_poisson_problem){.a.constant = 1}, &c.poisson));
    for (int k = 0; k < N * N; k++) c.cells[k] = (svx_point){.y = k / N, .x = k % N};

    int busy = 0;
    for (int k = 0; k < STEPS; k++) {
        double change = 0;
        int iterations = step(&c, &change);
        if (k < STEPS - LATE) continue;
        busy += iterations > 0;
        assert_true(change <= stillness);
    }
    check_centre_line(&c);
    svx_poisson_destroy(c.poisson);
    svx_grid_destroy(grid);
    return busy;
}

/* Noise that is left alone adds up, and now and then is enough to be solved for. */
static void corrections_that_are_noise_are_mostly_free(void **state)
{
    assert_in_range(run((cavity){*state, SVX_F64, .incremental = true}, 1e-13), 0, LATE / 3);
}

static void so_are_those_in_floats(void **state)
{
    assert_in_range(run((cavity){*state, SVX_F32, .incremental = true}, 1e-6), 0, LATE / 3);
}

static void solving_for_the_whole_pressure_comes_to_rest_far_below_the_tolerance(void **state)
{
    run((cavity){*state, SVX_F64, .incremental = false}, 1e-14);
}

TEST_MAIN(TEST(corrections_that_are_noise_are_mostly_free), TEST(so_are_those_in_floats),
          TEST(solving_for_the_whole_pressure_comes_to_rest_far_below_the_tolerance))
