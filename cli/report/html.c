#include "cli/report/html.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/json.h"

static const char style[] =
    "body{max-width:1080px;margin:0 auto;padding:40px 24px;background:#fff;color:#1d2026;"
    "font:15px/1.5 system-ui,Helvetica,Arial,sans-serif}\n"
    "h1{margin:0;font-size:28px;font-weight:600;line-height:1.25}\n"
    "h1 span,.name{white-space:pre-wrap;overflow-wrap:anywhere}\n"
    "h2{margin:40px 0 12px;padding-top:14px;border-top:1px solid #d9dce2;font-size:19px;"
    "font-weight:600;break-after:avoid}\n"
    "p{margin:8px 0}sub{line-height:0}\n"
    ".warning{padding:10px 18px;border-left:4px solid #d55e00;border-radius:4px;"
    "background:#fdf1e7;overflow-wrap:anywhere}\n"
    ".note,figcaption{color:#5b616c;font-size:13.5px}\n"
    ".row{display:grid;grid-template-columns:repeat(3,minmax(0,1fr));gap:20px;margin:16px 0;"
    "align-items:end;break-inside:avoid}\n"
    ".row.plots{align-items:start}.row.two{grid-template-columns:repeat(2,minmax(0,1fr))}\n"
    "@media screen and (max-width:700px){.row,.row.two{grid-template-columns:minmax(0,1fr)}}\n"
    ".card{padding:12px 18px;border-left:4px solid;border-radius:4px;background:#f5f6f8}\n"
    ".card b{display:block;color:#1d2026;font-size:32px;font-weight:600;line-height:1.3}\n"
    ".table{overflow-x:auto}table{min-width:100%;font-size:14px;border-collapse:collapse}\n"
    "th,td{padding:5px 10px;border-bottom:1px solid #eceef1;text-align:right;white-space:nowrap;"
    "font-variant-numeric:tabular-nums}\n"
    "thead th{border-color:#9aa0aa;font-weight:600;white-space:normal;vertical-align:bottom}\n"
    "th:first-child,td:first-child{padding-left:0;text-align:left}\n"
    "td[rowspan]{text-align:left;vertical-align:top}td.name{min-width:12em;white-space:pre-wrap}\n"
    "td.note{padding-left:28px;text-align:left;white-space:normal}\n"
    "figure{margin:0}figcaption{margin-top:6px}svg{display:block;width:100%}\n"
    "img{display:block;outline:1px solid #d9dce2;image-rendering:pixelated}\n"
    ".bar{height:10px;margin-top:10px}.ends{display:flex;justify-content:space-between}\n"
    ".scale{margin-top:8px;border-top:3px solid #1d2026;text-align:center;white-space:nowrap}\n"
    "i{display:inline-block;width:11px;height:11px;margin:0 4px -1px 2px}\n"
    ".bar,i,.card,.warning{print-color-adjust:exact;-webkit-print-color-adjust:exact}\n"
    "pre{padding:12px 16px;border-radius:4px;background:#f5f6f8;font-size:13.5px;"
    "white-space:pre-wrap;overflow-wrap:anywhere;max-height:20em;overflow-y:auto}\n";

static void print_byte(FILE *out, unsigned char byte)
{
    if (strchr("&<>\"'", byte))
        fprintf(out, "&#%d;", byte);
    else
        fprintf(out, iscntrl(byte) && byte != '\n' ? "\\x%02x" : "%c", byte);
}

void cli_html_text(FILE *out, const char *text)
{
    json_t *legible = cli_json_text(text);
    for (const char *c = json_string_value(legible); c && *c; c++)
        print_byte(out, (unsigned char)*c);
    json_decref(legible);
}

void cli_html_words(FILE *out, const char *words)
{
    for (; *words; words++) {
        int letters = *words == '_' ? (int)strspn(words + 1, "abcdefghijklmnopqrstuvwxyz") : 0;
        if (letters > 0)
            fprintf(out, "<sub>%.*s</sub>", letters, words + 1);
        else
            print_byte(out, (unsigned char)*words);
        words += letters;
    }
}

static void print_base64(FILE *out, const uint8_t *bytes, size_t count)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < count; at += 3) {
        uint32_t bits = 0;
        for (size_t i = at; i < at + 3; i++) bits = bits << 8 | (i < count ? bytes[i] : 0);
        for (size_t i = 0; i < 4; i++)
            fputc(at + i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
    }
}

bool cli_html_picture(FILE *out, svx_slice picture, const char *description)
{
    if (picture.width == 0) return false;
    size_t count = 0;
    uint8_t *bytes = svx_slice_encode_png(picture, &count);
    fprintf(out, "<img alt='%s' style='width:100%%' src='data:image/png;base64,", description);
    print_base64(out, bytes, count);
    fputs("'>\n", out);
    free(bytes);
    return count > 0;
}

void cli_html_begin(FILE *out, const char *title, const char *subject)
{
    fprintf(out,
            "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
            "<meta name='viewport' content='width=device-width,initial-scale=1'>\n<title>%s of ",
            title);
    cli_html_text(out, subject);
    fprintf(out, "</title>\n<style>\n%s</style></head>\n<body><h1>%s of <span>", style, title);
    cli_html_text(out, subject);
    fputs("</span></h1>\n", out);
}

/* As a shell would read it back. */
static void print_argument(FILE *out, const char *word)
{
    json_t *utf8 = json_string(word);
    bool is_legible = utf8, is_plain = *word;
    json_decref(utf8);
    for (const unsigned char *c = (const unsigned char *)word; *c; c++) {
        is_legible &= !iscntrl(*c);
        is_plain &= isalnum(*c) || strchr("%+,-./:=@_", *c);
    }
    if (!is_plain) fputs(is_legible ? "'" : "$'", out);
    for (const unsigned char *c = (const unsigned char *)word; *c; c++)
        if (!is_legible && (!isprint(*c) || *c == '\'' || *c == '\\'))
            fprintf(out, "\\x%02x", *c);
        else if (*c == '\'')
            fputs("'\\''", out);
        else
            print_byte(out, *c);
    if (!is_plain) fputc('\'', out);
}

void cli_html_end(FILE *out, const cli_session *session)
{
    fputs("<h2>Command</h2>\n<pre>", out);
    for (char *const *word = session->command_line; *word; word++) {
        print_argument(out, *word);
        fputs(word[1] ? " " : "</pre>\n", out);
    }
    char date[32] = "";
    struct tm parts;
    strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", gmtime_r(&(time_t){time(NULL)}, &parts));
    int ranks = svx_context_ranks(session->ctx);
    fprintf(out, "<p class='note'>Sparvox %s, %s, on %d rank%s with ", svx_version(), date, ranks,
            ranks == 1 ? "" : "s, each");
    cli_html_text(out, svx_context_device(session->ctx));
    fputs(".</p>\n</body></html>\n", out);
}
