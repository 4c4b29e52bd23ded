/* The parts of a page that needs no other file and runs no script. */
#ifndef SVX_CLI_REPORT_HTML_H
#define SVX_CLI_REPORT_HTML_H

#include <stdio.h>

#include <sparvox/image.h>

#include "cli/session.h"

/* Any bytes, as text. */
void cli_html_text(FILE *out, const char *text);
/* Our own words, in which "_" begins a subscript. */
void cli_html_words(FILE *out, const char *words);
/* False if it has no pixels, or there is no memory to encode them. */
bool cli_html_picture(FILE *out, svx_slice picture, const char *description);

/* Up to and with the heading "`title` of `subject`". */
void cli_html_begin(FILE *out, const char *title, const char *subject);
/* The command and where it ran, and the end of the page. */
void cli_html_end(FILE *out, const cli_session *session);

#endif
