/* The kinds of file that sparvox info describes. All are collective. */
#ifndef SVX_CLI_COMMANDS_INFO_INFO_H
#define SVX_CLI_COMMANDS_INFO_INFO_H

#include "cli/input.h"

/* `preview` is NULL, or names the PNG file to write. */
void cli_info_image(const cli_input *input, const char *preview);
void cli_info_matrix(cli_session *session, const char *path);
void cli_info_checkpoint(cli_session *session, const char *path);

#endif
