#include "cli/files/destinations.h"

#include <stdlib.h>

#include <sparvox/output.h>

static svx_status try_to_open(const cli_study *study, svx_context *ctx, const char *path)
{
    svx_image *image = NULL;
    svx_status status = svx_image_open(ctx, path, &study->input.options, &image);
    svx_image_close(image);
    return status;
}

/* An image that is bad on every rank, or is missing on all, is reported in its turn, and the batch
 * goes on. */
static bool compare(const cli_study *study, const char *path)
{
    cli_session *session = study->input.session;
    svx_status status = try_to_open(study, session->ctx, path);
    if (status == SVX_OK) return true;
    cli_message refusal = cli_library_message(session);
    svx_context *alone = NULL;
    if (svx_context_create_alone(session->ctx, &alone) != SVX_OK ||
        try_to_open(study, alone, path) == SVX_OK)
        session->exit_status = cli_exit_status(status);
    svx_context_destroy(alone);
    return cli_all_ranks_ok(session) || cli_stop(session, session->exit_status, "%s", refusal.text);
}

/* Each rank looks only at the images that it will solve, or at one if it has none. */
static bool finds_copies(const cli_study *study, uint64_t *identities)
{
    svx_context *ctx = study->input.session->ctx;
    size_t me = (size_t)svx_context_rank(ctx), ranks = (size_t)svx_context_ranks(ctx);
    for (size_t i = 0; i < study->count && me == 0; i++)
        identities[i] = svx_file_identity(study->samples[i].path);
    svx_context_broadcast(ctx, 0, identities, study->count * sizeof *identities);
    bool has_copies = false;
    for (size_t i = me % study->count; i < study->count && me > 0; i += ranks)
        has_copies |= svx_file_identity(study->samples[i].path) != identities[i];
    return svx_context_largest(ctx, has_copies);
}

bool cli_check_copies(const cli_study *study)
{
    cli_session *session = study->input.session;
    if (svx_context_ranks(session->ctx) == 1 || study->count < 2 || study->samples->size > 0)
        return true;
    uint64_t *identities = calloc(study->count, sizeof *identities);
    bool ok = cli_all_have_memory(session, identities) && identities;
    bool has_copies = ok && finds_copies(study, identities);
    free(identities);
    for (size_t i = 0; i < study->count && ok && has_copies; i++)
        ok = compare(study, study->samples[i].path);
    return ok;
}
