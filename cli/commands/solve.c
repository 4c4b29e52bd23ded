/* sparvox solve: a linear system from Matrix Market files. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include <sparvox/matrix_market.h>
#include <sparvox/output.h>
#include <sparvox/solve.h>

#include "cli/files/path_conflicts.h"
#include "cli/json.h"
#include "cli/numbers.h"
#include "cli/options.h"

enum { RHS = 256, OUTPUT, METHOD, PRECONDITIONER, TOLERANCE, MAX_ITERATIONS, RESTART };

typedef struct job {
    cli_session *session;
    const char *path, *rhs, *output;
    svx_solve_options options;
    svx_matrix *matrix;
    double *b, *x;
    svx_solve_result result;
    double solution_norm, read_seconds, solve_seconds;
} job;

static error_t parse_method(job *j, const char *argument)
{
    for (svx_method method = 0; svx_method_name(method); method++) {
        j->options.method = method;
        if (strcasecmp(argument, svx_method_name(method)) == 0) return 0;
    }
    return cli_refuse(j->session, "--method takes auto, cg, minres, bicgstab or gmres, not '%s'",
                      argument);
}

static error_t parse(int key, char *argument, struct argp_state *state)
{
    job *j = state->input;
    double *tolerance = &j->options.tolerance;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = j->session;
        return 0;
    case ARGP_KEY_ARG:
        if (j->path)
            return cli_refuse(j->session,
                              "solve takes one matrix; if '%s' is the right-hand side, "
                              "put --rhs before it",
                              argument);
        j->path = argument;
        return 0;
    case RHS:
        return cli_parse_file(j->session, "--rhs", argument, NULL, &j->rhs);
    case OUTPUT:
        return cli_parse_file(j->session, "--output", argument, NULL, &j->output);
    case METHOD:
        return parse_method(j, argument);
    case PRECONDITIONER:
        j->options.no_preconditioner = strcasecmp(argument, "none") == 0;
        if (j->options.no_preconditioner || strcasecmp(argument, "jacobi") == 0) return 0;
        return cli_refuse(j->session, "--preconditioner takes jacobi or none, not '%s'", argument);
    case TOLERANCE:
        if (cli_real(cli_whole(argument), tolerance) && *tolerance > 0 && *tolerance < 1) return 0;
        return cli_refuse(j->session, "--tol takes a number between 0 and 1, not '%s'", argument);
    case MAX_ITERATIONS:
        return cli_parse_int(j->session, "--max-iterations", argument, 1, INT_MAX,
                             &j->options.max_iterations);
    case RESTART:
        return cli_parse_int(j->session, "--restart", argument, 1, INT_MAX, &j->options.restart);
    case ARGP_KEY_END:
        if (!j->path)
            return cli_refuse(j->session, "name a matrix: sparvox solve A.mtx --rhs ones");
        if (j->rhs) return 0;
        return cli_refuse(j->session, "give the right-hand side: --rhs FILE, or --rhs ones");
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"rhs", RHS, "FILE", 0, "The right-hand side b, as Matrix Market; or 'ones' for b = 1", 1},
    {"output", OUTPUT, "x.mtx", 0, "Write the solution", 1},
    {"method", METHOD, "NAME", 0, "cg, minres, bicgstab, gmres or auto (default)", 2},
    {"preconditioner", PRECONDITIONER, "NAME", 0, "jacobi (default) or none", 2},
    {"tol", TOLERANCE, "TOL", 0, "The most that |b - A x| / |b| may be (default 1e-8)", 2},
    {"max-iterations", MAX_ITERATIONS, "N", 0, "Default: 10 a row, but from 10000 to 100000", 2},
    {"restart", RESTART, "N", 0, "GMRES's restart length (default: 30, growing while it helps)", 2},
    {0}};

static const struct argp_child children[] = {{.argp = &cli_timings_option}, {0}};

static const struct argp command = {
    .options = options,
    .parser = parse,
    .children = children,
    .args_doc = "A.mtx --rhs ones|FILE",
    .doc = "Solves A x = b for a square matrix in a Matrix Market file.\v"
           "Examples:\n"
           "  sparvox solve A.mtx --rhs b.mtx --output x.mtx\n"
           "  sparvox solve A.mtx --rhs ones --method gmres --preconditioner none\n"
           "  mpirun -n 4 sparvox solve A.mtx --rhs ones --tol 1e-6 --json"};

static bool check_output(const job *j)
{
    cli_session *session = j->session;
    json_t *used_paths = json_object();
    cli_paths_add(used_paths, j->path, "the matrix");
    cli_paths_add(used_paths, j->rhs, "--rhs");
    if (cli_prints(session) && j->output &&
        cli_paths_add_output(session, used_paths, "--output", j->output))
        cli_ok(session, svx_file_check(session->ctx, j->output));
    json_decref(used_paths);
    return cli_rank_0_ok(session) &&
           (!j->output || cli_ok(session, svx_file_check_shared(session->ctx, j->output)));
}

static bool read_system(job *j)
{
    cli_session *session = j->session;
    svx_context *ctx = session->ctx;
    double began = cli_now();
    if (!cli_ok(session, svx_matrix_read(ctx, j->path, &j->matrix))) return false;
    svx_range rows = svx_matrix_rows(j->matrix), columns = svx_matrix_columns(j->matrix);
    if (rows.total != columns.total)
        return cli_stop(session, CLI_BAD_USAGE,
                        "%s has %" PRId64 " rows and %" PRId64
                        " columns, but only a square matrix can be solved",
                        j->path, rows.total, columns.total);
    if (rows.total == 0)
        return cli_stop(session, CLI_BAD_USAGE, "%s has no rows, so there is nothing to solve",
                        j->path);
    svx_status status = svx_vector_create(ctx, rows.count, 1, &j->b);
    if (status == SVX_OK) status = svx_vector_create(ctx, rows.count, 0, &j->x);
    if (status == SVX_OK && strcmp(j->rhs, "ones") != 0)
        status = svx_vector_read(ctx, j->rhs, rows.count, j->b);
    j->read_seconds = cli_now() - began;
    return cli_ok(session, status);
}

static bool solve_system(job *j)
{
    cli_session *session = j->session;
    size_t count = svx_matrix_rows(j->matrix).count;
    cli_announce_backend(session);
    double began = cli_now();
    svx_status status = svx_matrix_solve(j->matrix, &j->options, j->b, j->x, &j->result);
    j->solve_seconds = cli_now() - began;
    if (status == SVX_ERR_CONVERGENCE)
        return cli_stop(
            session, CLI_FAILED,
            "%s: %s (see --method, --preconditioner, --tol, --max-iterations, --restart)", j->path,
            svx_context_message(session->ctx));
    if (status == SVX_OK) status = svx_vector_norm(session->ctx, count, j->x, &j->solution_norm);
    if (status == SVX_OK && j->output)
        status = svx_vector_write(session->ctx, j->output, count, j->x);
    return cli_ok(session, status);
}

static void report(const job *j)
{
    FILE *out = j->session->out;
    cli_session *session = j->session;
    size_t peak_bytes = svx_context_peak_bytes(session->ctx);
    if (!cli_prints(session)) return;
    cli_progress_clear(&session->progress);
    json_int_t rows = svx_matrix_rows(j->matrix).total, nonzeros = svx_matrix_nonzeros(j->matrix);
    const char *method = svx_method_name(j->result.method);
    const char *preconditioner = j->options.no_preconditioner ? "none" : "jacobi";
    if (!session->json) {
        fprintf(out,
                "%s: %lld rows, %lld nonzeros\n"
                "method          %s\npreconditioner  %s\niterations      %d\n"
                "true residual   %.2e\nsolution norm   %.7g\n"
                "seconds         %.3f to read, %.3f to solve\n",
                j->path, rows, nonzeros, method, preconditioner, j->result.iterations,
                j->result.residual, j->solution_norm, j->read_seconds, j->solve_seconds);
        return;
    }
    // clang-format off
    cli_json_print_run(session, j->read_seconds, peak_bytes,
                       json_pack("{so so sI sI ss ss sf si sf so s{sf}}",
        "input", cli_json_text(j->path),
        "rhs", cli_json_text(j->rhs),
        "rows", rows,
        "nonzeros", nonzeros,
        "method", method,
        "preconditioner", preconditioner,
        "tolerance", j->options.tolerance,
        "iterations", j->result.iterations,
        "residual", j->result.residual,
        "solution_norm", cli_json_real(j->solution_norm),
        "seconds", "solve", j->solve_seconds));
    // clang-format on
}

void cli_solve(cli_session *session, int argc, char **argv)
{
    job j = {session, .options.tolerance = 1e-8};
    if (!cli_parse(session, &command, NULL, argc, argv, &j) || !check_output(&j) ||
        !cli_start_backend(session))
        return;
    if (read_system(&j) && solve_system(&j)) report(&j);
    svx_free(session->ctx, j.x);
    svx_free(session->ctx, j.b);
    svx_matrix_destroy(j.matrix);
}
