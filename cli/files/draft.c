#include "cli/files/draft.h"

#include <stdlib.h>

#include <sparvox/output.h>

FILE *cli_draft_begin(cli_draft *draft)
{
    *draft = (cli_draft){0};
    draft->stream = open_memstream(&draft->text, &draft->bytes);
    return draft->stream;
}

char *cli_draft_end(cli_draft *draft)
{
    if (!draft->stream) return NULL;
    bool is_whole = !ferror(draft->stream) && !draft->lacks_a_part;
    if (fclose(draft->stream) == 0 && is_whole) return draft->text;
    free(draft->text);
    return NULL;
}

bool cli_draft_save(cli_session *session, cli_draft *draft, const char *path)
{
    char *text = cli_draft_end(draft);
    bool ok = text ? cli_ok(session, svx_file_write(session->ctx, path, text, draft->bytes))
                   : cli_stop(session, CLI_FAILED, "out of memory for %s", path);
    free(text);
    return ok;
}
