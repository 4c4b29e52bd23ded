/* The entries of a Matrix Market file. Its bytes are cut evenly among the ranks and again among
 * their threads, and a line belongs to whoever has its first byte. One pass counts, so that the
 * second knows the number of each line and entry. */
#include <inttypes.h>
#include <math.h>
#include <omp.h>

#include "io/matrix_market/file.h"

enum { PIECE_BYTES = 1 << 18 };

typedef struct tally {
    int64_t lines, entries;
} tally;

typedef struct piece {
    svx_span text;    /* from its first line to the end of what the rank has read */
    const char *stop; /* its lines begin before this */
    tally before;     /* at first, its own */
    int64_t bad_line;
    svx_words complaint;
} piece;

#define COMPLAIN(p, ...) (svx_words_add(&(p)->complaint, __VA_ARGS__), false)

static bool read_index(const svx_market_file *file, piece *p, svx_span word, bool of_row,
                       int64_t *index)
{
    const char *what = of_row ? "row" : "column";
    int64_t size = of_row ? file->rows : file->columns;
    if (!svx_market_whole(word, index))
        return COMPLAIN(p, "'%s' is not the number of a %s", svx_market_quote(word).text, what);
    if (*index < 1 || *index > size)
        return COMPLAIN(p, "there is no %s %s: they count from 1 to %" PRId64, what,
                        svx_market_quote(word).text, size);
    --*index;
    return true;
}

static bool read_value(const svx_market_file *file, piece *p, svx_span word, double *value)
{
    const char *fault = NULL;
    if (!svx_market_real(word, value))
        fault = "is not a number such as -1.5e3, with a decimal point and no commas";
    else if (!isfinite(*value))
        fault = "is not a finite number";
    else if (file->field == SVX_MARKET_INTEGER && *value != floor(*value))
        fault = "is not whole, though the banner says integer";
    return !fault || COMPLAIN(p, "'%s' %s", svx_market_quote(word).text, fault);
}

/* In an array, `entry` comes with its place. */
static bool read_entry(const svx_market_file *file, piece *p, svx_span line, svx_triplet *entry)
{
    bool has_value = file->field != SVX_MARKET_PATTERN;
    int wanted = file->is_array ? 1 : 2 + has_value;
    const char *form = wanted == 1   ? "a value"
                       : wanted == 2 ? "a row and a column, as this is a pattern"
                                     : "a row, a column and a value, with blanks between";
    svx_line_words words = svx_market_words(line);
    if (words.count < 0) return COMPLAIN(p, "it is longer than %d bytes", SVX_MARKET_LINE);
    if (words.count != wanted)
        return COMPLAIN(p, "expected %s; found '%s'", form, svx_market_quote(line).text);
    entry->value = 1;
    if (!file->is_array && !(read_index(file, p, words.word[0], true, &entry->row) &&
                             read_index(file, p, words.word[1], false, &entry->column)))
        return false;
    if (has_value && !read_value(file, p, words.word[wanted - 1], &entry->value)) return false;
    if (file->mirror < 0 && entry->row == entry->column && entry->value != 0)
        return COMPLAIN(p, "the diagonal of a skew-symmetric matrix must be zero");
    return true;
}

/* Moves `count` values on through an array, whose columns may start at or below the diagonal. */
static void walk_array(const svx_market_file *file, int64_t count, svx_triplet *place)
{
    place->row += count;
    if (!file->mirror && place->row >= file->rows && file->rows > 0) {
        place->column += place->row / file->rows;
        place->row %= file->rows;
    }
    while (file->mirror && place->row >= file->rows && place->column < file->rows)
        place->row += ++place->column + (file->mirror < 0) - file->rows;
}

/* `lines` may be NULL. */
static void read_piece(const svx_market_file *file, piece *p, svx_triplet *entries, int64_t *lines)
{
    tally done = p->before;
    svx_triplet entry = {.row = file->mirror < 0};
    if (file->is_array) walk_array(file, done.entries, &entry);
    for (svx_span text = p->text; text.begin < p->stop;) {
        svx_span line = svx_market_line(&text);
        done.lines++;
        if (!svx_market_has_words(line)) continue;
        if (read_entry(file, p, line, &entry) && ++done.entries > file->entries)
            svx_words_add(&p->complaint,
                          "there are more entries than the %" PRId64 " that line %" PRId64
                          " announces",
                          file->entries, file->size_line);
        if (*p->complaint.text) {
            p->bad_line = done.lines;
            return;
        }
        *entries++ = entry;
        if (lines) *lines++ = done.lines;
        if (file->is_array) walk_array(file, 1, &entry);
    }
}

static void count_piece(piece *p)
{
    /* It starts a byte early, so what goes here is the rest of a line that began before it. */
    svx_span head = {p->text.begin, p->stop < p->text.end ? p->stop + 1 : p->stop};
    svx_market_line(&head);
    p->text.begin = head.begin;
    for (svx_span text = p->text; text.begin < p->stop; p->before.lines++)
        p->before.entries += svx_market_has_words(svx_market_line(&text));
}

typedef struct share {
    size_t count;
    piece *pieces;
    tally before, through, all; /* the ranks before this one; with it; all of them */
} share;

static void add(tally *sum, tally more)
{
    sum->lines += more.lines;
    sum->entries += more.entries;
}

static svx_status survey(svx_arena *arena, const svx_market_file *file, share *out)
{
    svx_context *ctx = file->ctx;
    int64_t *firsts = svx_equal_shares(arena, file->bytes - file->body);
    SVX_TRY(arena->status);
    size_t bytes = (size_t)(firsts[ctx->rank + 1] - firsts[ctx->rank]);
    int64_t begin = file->body + firsts[ctx->rank];
    svx_span text;
    SVX_TRY(svx_market_load(arena, file, begin - 1, begin + (int64_t)bytes + SVX_MARKET_LINE + 1,
                            &text));
    size_t count = svx_divide_up(bytes, PIECE_BYTES);
    piece *pieces = SVX_NEW_HOST(arena, piece, count);
    tally mine = {0}, *of_rank = SVX_NEW_HOST(arena, tally, (size_t)ctx->ranks);
    SVX_TRY(arena->status);
#pragma omp parallel for schedule(dynamic) num_threads(ctx->threads) if (count > 1)
    for (size_t i = 0; i < count; i++) {
        pieces[i].text = (svx_span){text.begin + i * PIECE_BYTES, text.end};
        pieces[i].stop = text.begin + 1 + svx_min_size((i + 1) * PIECE_BYTES, bytes);
        count_piece(&pieces[i]);
    }

    for (size_t i = 0; i < count; i++) add(&mine, pieces[i].before);
    SVX_TRY(svx_all_gather(ctx, sizeof mine, &mine, of_rank));
    *out = (share){count, pieces, .all.lines = file->size_line};
    for (int rank = 0; rank < ctx->ranks; rank++) {
        if (rank == ctx->rank) out->before = out->through = out->all;
        add(&out->all, of_rank[rank]);
    }
    for (size_t i = 0; i < count; i++) {
        tally own = pieces[i].before;
        pieces[i].before = out->through;
        add(&out->through, own);
    }
    return SVX_OK;
}

/* A symmetric file that lists both (i, j) and (j, i) may mean their sum, or may be a whole matrix
 * under the wrong banner, which mirroring would double. */
static svx_status refuse_pairs(const svx_market_file *file, svx_triplets listed,
                               const int64_t *lines)
{
    int32_t sides[2] = {0};
    for (size_t i = 0; i < listed.count; i++) {
        sides[0] |= listed.items[i].row > listed.items[i].column;
        sides[1] |= listed.items[i].row < listed.items[i].column;
    }
    SVX_TRY(svx_all_reduce(file->ctx, SVX_MAX, SVX_I32, 2, sides));
    if (!sides[0] || !sides[1]) return SVX_OK;

    /* Each is folded below the diagonal, with its line as its value: negative if it was above. */
    SVX_SCRATCH(scratch, file->ctx);
    svx_triplets folded = {listed.count, SVX_NEW_HOST(&scratch, svx_triplet, listed.count)};
    int64_t *firsts = svx_equal_shares(&scratch, file->rows);
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < listed.count; i++) {
        svx_triplet t = listed.items[i];
        folded.items[i] = t.row < t.column ? (svx_triplet){t.column, t.row, -(double)lines[i]}
                                           : (svx_triplet){t.row, t.column, (double)lines[i]};
    }
    SVX_TRY(svx_triplets_deliver(&scratch, firsts, folded, &folded));
    svx_triplets_sort(folded);
    for (size_t i = 1; i < folded.count; i++) {
        svx_triplet above = folded.items[i - 1], below = folded.items[i];
        if (above.row == below.row && above.column == below.column && above.value * below.value < 0)
            return svx_market_fail(file, (int64_t)-above.value,
                                   "(%" PRId64 ", %" PRId64 ") mirrors the entry in line %.0f, but "
                                   "a symmetric file lists only one of them; if this is the whole "
                                   "matrix, make the banner say general",
                                   above.column + 1, above.row + 1, below.value);
    }
    return SVX_OK;
}

svx_status svx_market_entries(svx_arena *arena, const svx_market_file *file, svx_triplets *out)
{
    svx_context *ctx = file->ctx;
    SVX_TRY(svx_require_same(ctx, file->bytes, "the ranks see different files under one name"));
    SVX_SCRATCH(scratch, ctx);
    share s;
    SVX_TRY(survey(&scratch, file, &s));
    size_t count = (size_t)(s.through.entries - s.before.entries);
    *out =
        (svx_triplets){count, SVX_NEW_HOST(arena, svx_triplet, file->mirror ? 2 * count : count)};
    SVX_TRY(arena->status);
    int64_t *lines = file->mirror ? SVX_NEW_HOST(&scratch, int64_t, count) : NULL;
    SVX_TRY(scratch.status);
#pragma omp parallel for schedule(dynamic) num_threads(ctx->threads) if (s.count > 1)
    for (size_t i = 0; i < s.count; i++) {
        int64_t first = s.pieces[i].before.entries - s.before.entries;
        read_piece(file, &s.pieces[i], out->items + first, lines ? lines + first : NULL);
        if (omp_get_thread_num() == 0) svx_progress(ctx, "reading", (double)i / (double)s.count);
    }

    for (const piece *p = s.pieces; p < s.pieces + s.count; p++)
        if (p->bad_line) return svx_market_fail(file, p->bad_line, "%s", p->complaint.text);
    SVX_TRY(svx_agree(ctx, SVX_OK)); /* so that a bad line is named before the count */
    if (s.all.entries < file->entries)
        return svx_market_fail(file, s.all.lines,
                               "the file ends after %" PRId64 " of the %" PRId64
                               " entries that line %" PRId64 " announces; is it cut short?",
                               s.all.entries, file->entries, file->size_line);
    if (!lines) return SVX_OK;

    SVX_TRY(refuse_pairs(file, *out, lines));
    for (const svx_triplet *t = out->items; t < out->items + count; t++)
        if (t->row != t->column)
            out->items[out->count++] = (svx_triplet){t->column, t->row, file->mirror * t->value};
    return SVX_OK;
}
