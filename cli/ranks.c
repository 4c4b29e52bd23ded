/* The little that the command's ranks tell each other outside the library. */
#include "cli/session.h"

bool cli_all_ranks_ok(cli_session *session)
{
    /* A failure while running outranks any other status. */
    int64_t gravity = session->exit_status == CLI_FAILED ? INT64_MAX : session->exit_status;
    gravity = svx_context_largest(session->ctx, gravity);
    session->exit_status = gravity == INT64_MAX ? CLI_FAILED : (int)gravity;
    return session->exit_status == 0;
}

bool cli_all_have_memory(cli_session *session, bool has_memory)
{
    return !svx_context_largest(session->ctx, !has_memory) ||
           cli_stop(session, CLI_FAILED, "out of memory");
}

bool cli_rank_0_ok(cli_session *session)
{
    svx_context_broadcast(session->ctx, 0, &session->exit_status, sizeof session->exit_status);
    return session->exit_status == 0;
}
