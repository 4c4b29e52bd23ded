#include "cli/ranks.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 16 };

bool cli_all_are_well(cli_session *session)
{
    for (int rank = 0; rank < svx_context_ranks(session->ctx); rank++) {
        int status = session->exit_status;
        svx_context_broadcast(session->ctx, rank, &status, sizeof status);
        if (status != 0 && session->exit_status != CLI_FAILED) session->exit_status = status;
    }
    return session->exit_status == 0;
}

bool cli_all_have_memory(cli_session *session, bool has_memory)
{
    if (!has_memory) session->exit_status = CLI_FAILED;
    return cli_all_are_well(session) || cli_stop(session, CLI_FAILED, "out of memory");
}

bool cli_rank_0_is_well(cli_session *session)
{
    svx_context_broadcast(session->ctx, 0, &session->exit_status, sizeof session->exit_status);
    return session->exit_status == 0;
}

/* In pieces, so that only rank 0 needs room for it, and no rank waits for one that has none. */
static void receive_from(cli_session *session, int rank, json_t *object)
{
    bool sends = rank == svx_context_rank(session->ctx);
    char *text = sends ? json_dumps(object, JSON_COMPACT) : NULL, piece[PIECE_BYTES];
    size_t bytes = text ? strlen(text) : 0;
    svx_context_broadcast(session->ctx, rank, &bytes, sizeof bytes);
    if (cli_prints(session)) text = malloc(bytes + 1);
    for (size_t done = 0; done < bytes; done += PIECE_BYTES)
        svx_context_broadcast(session->ctx, rank, text ? text + done : piece,
                              bytes - done < PIECE_BYTES ? bytes - done : PIECE_BYTES);
    if (cli_prints(session) &&
        (!text || json_object_update_new(object, json_loadb(text, bytes, 0, NULL)) != 0))
        (void)cli_stop(session, CLI_FAILED, "out of memory for the results of rank %d", rank);
    free(text);
}

void cli_json_gather(cli_session *session, json_t *object)
{
    for (int rank = 1; rank < svx_context_ranks(session->ctx); rank++)
        receive_from(session, rank, object);
}
