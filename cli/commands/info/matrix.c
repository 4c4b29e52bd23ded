/* What sparvox info says of a matrix, as text or as JSON. */
#include <stdio.h>

#include <sparvox/matrix_market.h>

#include "cli/commands/info/info.h"
#include "cli/json.h"

static svx_status measure_row_sums(svx_context *ctx, const svx_matrix *matrix, double *norm)
{
    size_t rows = svx_matrix_rows(matrix).count;
    double *ones = NULL, *sums = NULL;
    svx_status status = svx_vector_create(ctx, svx_matrix_columns(matrix).count, 1, &ones);
    if (status == SVX_OK) status = svx_vector_create(ctx, rows, 0, &sums);
    if (status == SVX_OK) status = svx_matrix_multiply(matrix, ones, sums);
    if (status == SVX_OK) status = svx_vector_norm(ctx, rows, sums, norm);
    svx_free(ctx, sums);
    svx_free(ctx, ones);
    return status;
}

void cli_info_matrix(cli_session *session, const char *path)
{
    FILE *out = session->out;
    svx_matrix *matrix = NULL;
    double norm = 0;
    if (cli_ok(session, svx_matrix_read(session->ctx, path, &matrix)) &&
        cli_ok(session, measure_row_sums(session->ctx, matrix, &norm)) && cli_prints(session)) {
        json_int_t rows = svx_matrix_rows(matrix).total, columns = svx_matrix_columns(matrix).total;
        json_int_t nonzeros = svx_matrix_nonzeros(matrix);
        if (session->json)
            cli_json_print(session,
                           json_pack("{so ss sI sI sI so}", "input", cli_json_text(path), "kind",
                                     "matrix", "rows", rows, "columns", columns, "nonzeros",
                                     nonzeros, "row_sum_norm", cli_json_real(norm)));
        else
            fprintf(out,
                    "%s: a matrix of %lld rows and %lld columns\n"
                    "nonzeros      %lld\nrow sum norm  %.10g\n",
                    path, rows, columns, nonzeros, norm);
    }
    svx_matrix_destroy(matrix);
}
