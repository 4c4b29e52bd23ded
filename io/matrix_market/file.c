/* Opening a Matrix Market file: its banner and its size line. */
#include "io/matrix_market/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sparvox/matrix_market.h>

#include "io/file/input_file.h"

enum { FIRST_LOOK = 1 << 14, LONGEST_HEADER = 1 << 26 };

static const char example[] = "%%MatrixMarket matrix coordinate real general";

static svx_status cannot_read(const svx_market_file *file, const char *why)
{
    return svx_fail(file->ctx, SVX_ERR_INPUT, "cannot read %s: %s", file->path, why);
}

svx_status svx_market_load(svx_arena *arena, const svx_market_file *file, int64_t begin,
                           int64_t end, svx_span *out)
{
    size_t bytes = (size_t)((end < file->bytes ? end : file->bytes) - begin);
    char *text = SVX_NEW_HOST(arena, char, bytes);
    SVX_TRY(arena->status);
    if (!svx_read_fully(file->descriptor, (uint64_t)begin, bytes, text))
        return cannot_read(file, svx_read_failure(errno));
    *out = (svx_span){text, text + bytes};
    return SVX_OK;
}

static svx_status open_file(svx_context *ctx, const char *path, svx_market_file *file)
{
    *file = (svx_market_file){.ctx = ctx, .path = path};
    SVX_REQUIRE(ctx, path, "the path of a Matrix Market file is NULL");
    struct stat facts;
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would wait */
    file->is_open = file->descriptor >= 0;
    if (!file->is_open || fstat(file->descriptor, &facts) != 0)
        return cannot_read(file, strerror(errno));
    if (S_ISDIR(facts.st_mode)) return cannot_read(file, "it is a folder; name a .mtx file in it");
    if (!S_ISREG(facts.st_mode))
        return cannot_read(file, "it is a pipe or a device; save its text as a file first");
    file->bytes = facts.st_size;
    return file->bytes > 0 ? SVX_OK : cannot_read(file, "it is empty");
}

void svx_market_close(svx_market_file *file)
{
    if (file->is_open) close(file->descriptor);
}

static bool begins_with(svx_span text, const char *start)
{
    size_t length = strlen(start);
    return (size_t)(text.end - text.begin) >= length && memcmp(text.begin, start, length) == 0;
}

/* Takes the first line that is not blank off `text`, and tells whether it is a banner. */
static bool find_banner(svx_span *text, int64_t *line_number, svx_line_words *words)
{
    if (begins_with(*text, "\xef\xbb\xbf")) text->begin += 3;
    for (*line_number = 1; text->begin < text->end; ++*line_number) {
        svx_span line = svx_market_line(text);
        /* Writers that print the banner through printf lose one of its percent signs. */
        while (line.begin < line.end && *line.begin && strchr("% \t", *line.begin)) line.begin++;
        *words = svx_market_words(line);
        if (words->count != 0)
            return words->count > 0 && svx_market_is(words->word[0], "matrixmarket");
    }
    return false;
}

static svx_status explain_no_banner(const svx_market_file *file, svx_span text)
{
    static const struct {
        const char *start, *what;
    } others[] = {{"\x1f\x8b", "it is compressed; unpack it with gunzip or tar"},
                  {"BZh", "it is compressed; unpack it with bunzip2"},
                  {"\xfd\x37zXZ", "it is compressed; unpack it with unxz"},
                  {"PK\3\4", "it is a ZIP archive; unpack it, or use scipy.io.mmwrite for a .npz"},
                  {"\xff\xfe", "it is UTF-16 text; save it as ASCII or UTF-8"},
                  {"\xfe\xff", "it is UTF-16 text; save it as ASCII or UTF-8"}};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (begins_with(text, others[i].start)) return cannot_read(file, others[i].what);
    return svx_market_fail(file, 1, "a Matrix Market file begins with a line such as '%s'",
                           example);
}

typedef struct choice {
    const char *name;
    int value;
} choice;

static svx_status choose(const svx_market_file *file, svx_span word, const choice *choices,
                         const char *allowed, int *value)
{
    while (choices->name && !svx_market_is(word, choices->name)) choices++;
    *value = choices->value;
    return choices->name ? SVX_OK
                         : svx_market_fail(file, file->size_line, "'%s' cannot be read, only %s",
                                           svx_market_quote(word).text, allowed);
}

static svx_status read_banner(svx_market_file *file, const svx_line_words *banner)
{
    static const choice objects[] = {{"matrix", 0}, {0}};
    static const choice formats[] = {{"coordinate", 0}, {"array", 1}, {0}};
    static const choice fields[] = {
        {"real", SVX_MARKET_REAL},       {"double", SVX_MARKET_REAL},
        {"integer", SVX_MARKET_INTEGER}, {"unsigned-integer", SVX_MARKET_INTEGER},
        {"pattern", SVX_MARKET_PATTERN}, {0}};
    static const choice symmetries[] = {{"general", 0},         {"symmetric", 1}, {"hermitian", 1},
                                        {"skew-symmetric", -1}, {"skew", -1},     {0}};
    if (banner->count != 5)
        return svx_market_fail(file, file->size_line, "the banner needs five words, such as '%s'",
                               example);
    int object = 0, is_array = 0, field = 0;
    SVX_TRY(choose(file, banner->word[1], objects, "a matrix", &object));
    SVX_TRY(choose(file, banner->word[2], formats, "coordinate and array files", &is_array));
    SVX_TRY(choose(file, banner->word[3], fields, "real, integer and pattern matrices", &field));
    SVX_TRY(choose(file, banner->word[4], symmetries,
                   "general, symmetric and skew-symmetric matrices", &file->mirror));
    file->is_array = is_array;
    file->field = (svx_market_field)field;
    if (!is_array || field != SVX_MARKET_PATTERN) return SVX_OK;
    return svx_market_fail(file, file->size_line, "an array cannot be a pattern");
}

static svx_status read_size(svx_market_file *file, svx_span line)
{
    svx_line_words words = svx_market_words(line);
    int64_t size[3] = {0};
    bool fine = words.count == (file->is_array ? 2 : 3);
    for (int k = 0; fine && k < words.count; k++)
        fine = svx_market_whole(words.word[k], &size[k]) && size[k] >= 0;
    if (!fine)
        return svx_market_fail(file, file->size_line, "expected the numbers of %s, not '%s'",
                               file->is_array ? "rows and columns" : "rows, columns and entries",
                               svx_market_quote(line).text);
    if (file->mirror && size[0] != size[1])
        return svx_market_fail(file, file->size_line,
                               "a matrix of %" PRId64 " by %" PRId64 " cannot be symmetric",
                               size[0], size[1]);

    double rows = (double)size[0], entries = (double)size[2];
    if (file->is_array)
        entries = file->mirror ? rows * (rows + file->mirror) / 2 : rows * (double)size[1];
    if (entries > (double)(file->bytes - file->body))
        return svx_market_fail(file, file->size_line,
                               "%.0f entries are announced, but only %" PRId64
                               " bytes follow; is the file cut short?",
                               entries, file->bytes - file->body);
    file->rows = size[0];
    file->columns = size[1];
    file->entries = (int64_t)entries;
    return SVX_OK;
}

/* Looks at the first `bytes`, and leaves `body` 0 if the size line does not end within them. */
static svx_status read_header(svx_market_file *file, int64_t bytes)
{
    SVX_SCRATCH(scratch, file->ctx);
    svx_span all;
    SVX_TRY(svx_market_load(&scratch, file, 0, bytes, &all));
    svx_span text = all;
    svx_line_words banner;
    if (!find_banner(&text, &file->size_line, &banner)) return explain_no_banner(file, all);
    SVX_TRY(read_banner(file, &banner));
    while (text.begin < text.end) {
        svx_span line = svx_market_line(&text);
        file->size_line++;
        if (!svx_market_has_words(line) || (text.begin == text.end && bytes < file->bytes))
            continue;
        file->body = text.begin - all.begin;
        return read_size(file, line);
    }
    if (bytes < file->bytes && bytes < LONGEST_HEADER) return SVX_OK;
    return svx_market_fail(
        file, file->size_line,
        "the file ends, or goes on with nothing but comments, before the size is given");
}

svx_status svx_market_open(svx_context *ctx, const char *path, svx_market_file *file)
{
    SVX_TRY(open_file(ctx, path, file));
    SVX_TRY(svx_require_same_input(ctx, path, NULL));
    for (int64_t bytes = FIRST_LOOK; file->body == 0; bytes *= 4) SVX_TRY(read_header(file, bytes));
    return SVX_OK;
}

static bool looks_like_market(svx_context *ctx, const char *path)
{
    SVX_SCRATCH(scratch, ctx);
    SVX_ON_RETURN(svx_market_close) svx_market_file file = {0};
    svx_span text;
    svx_line_words banner;
    if (open_file(ctx, path, &file) == SVX_OK &&
        svx_market_load(&scratch, &file, 0, FIRST_LOOK, &text) == SVX_OK &&
        find_banner(&text, &file.size_line, &banner))
        return true;
    const char *end = path ? path + strlen(path) : NULL;
    for (const char *dot = path; dot != end; dot++)
        if (svx_market_is((svx_span){dot, end}, ".mtx") ||
            svx_market_is((svx_span){dot, end}, ".mtx.gz"))
            return true;
    return false;
}

bool svx_matrix_market_recognize(svx_context *ctx, const char *path)
{
    int32_t verdict = ctx->rank == 0 && looks_like_market(ctx, path);
    return svx_all_reduce(ctx, SVX_MAX, SVX_I32, 1, &verdict) == SVX_OK && verdict;
}
