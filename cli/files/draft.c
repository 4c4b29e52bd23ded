#include "cli/files/draft.h"

#include <stdlib.h>

#include <sparvox/output.h>

FILE *cli_draft_begin(cli_draft *draft)
{
    *draft = (cli_draft){0};
    draft->stream = open_memstream(&draft->text, &draft->bytes);
    return draft->stream;
}

bool cli_draft_save(cli_session *session, cli_draft *draft, const char *path)
{
    bool whole = draft->stream && !ferror(draft->stream) && !draft->lacks_a_part;
    if (draft->stream && fclose(draft->stream) != 0) whole = false;
    bool ok = whole ? cli_ok(session, svx_file_write(session->ctx, path, draft->text, draft->bytes))
                    : cli_stop(session, CLI_FAILED, "out of memory for %s", path);
    free(draft->text);
    return ok;
}
