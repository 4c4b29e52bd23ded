/* A folder with one TIFF, PNG or BMP file for each slice, in the order of the number in their
 * names. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "io/image/formats/formats.h"

static const char digits[] = "0123456789";

typedef struct entry {
    const char *name;
    int64_t number;
} entry;

typedef enum kind { TIFF_FILE, PNG_FILE, BMP_FILE, OTHER_FILE, HIDDEN_FILE, KINDS } kind;

static const char *stem_end(const char *name)
{
    return strrchr(name, '.');
}

/* Hidden files include the "._" companions that macOS makes. */
static kind kind_of(const char *name)
{
    const char *ending = stem_end(name) ? stem_end(name) : "";
    if (name[0] == '.') return HIDDEN_FILE;
    if (strcasecmp(ending, ".tif") == 0 || strcasecmp(ending, ".tiff") == 0) return TIFF_FILE;
    return strcasecmp(ending, ".png") == 0   ? PNG_FILE
           : strcasecmp(ending, ".bmp") == 0 ? BMP_FILE
                                             : OTHER_FILE;
}

static void close_folder(DIR **folder)
{
    if (*folder) closedir(*folder);
}

static const char *next_name(DIR *folder)
{
    errno = 0;
    const struct dirent *found = readdir(folder);
    return found ? found->d_name : NULL;
}

static const char *next_of_kind(DIR *folder, kind wanted)
{
    const char *name = next_name(folder);
    while (name && kind_of(name) != wanted) name = next_name(folder);
    return name;
}

/* A few pictures beside the slices are previews and the like. */
static svx_status choose_kind(const svx_indexer *in, const size_t counts[KINDS], kind *chosen)
{
    *chosen = counts[BMP_FILE] > counts[PNG_FILE] ? BMP_FILE : PNG_FILE;
    if (counts[TIFF_FILE] > 1 || counts[TIFF_FILE] >= counts[*chosen]) *chosen = TIFF_FILE;
    if (*chosen == TIFF_FILE || counts[PNG_FILE] < 2 || counts[BMP_FILE] < 2) return SVX_OK;
    return svx_refuse(in, "holds both PNG and BMP slices; keep one series of files in a folder");
}

/* Also gives the `width` of the longest name, with its end. */
static svx_status list_slices(const svx_indexer *in, svx_arena *scratch, entry **entries,
                              size_t *count, size_t *width)
{
    SVX_ON_RETURN(close_folder) DIR *folder = opendir(in->path);
    if (!folder) return svx_refuse(in, "cannot be opened: %s", strerror(errno));
    size_t counts[KINDS] = {0};
    for (const char *name = next_name(folder); name; name = next_name(folder)) {
        counts[kind_of(name)]++;
        if (strlen(name) >= *width) *width = strlen(name) + 1;
    }
    if (errno) return svx_refuse(in, "cannot be listed: %s", strerror(errno));
    kind chosen = TIFF_FILE;
    SVX_TRY(choose_kind(in, counts, &chosen));
    *count = counts[chosen];
    rewinddir(folder);
    if (*count == 0) {
        (void)svx_refuse_folder(in, next_of_kind(folder, OTHER_FILE));
        return SVX_ERR_INPUT; /* spelled out for the static analyser */
    }

    *entries = SVX_NEW_HOST(scratch, entry, *count);
    char *names = svx_arena_take(scratch, SVX_MEMORY_HOST, *count, *width);
    SVX_TRY(scratch->status);
    for (size_t i = 0; i < *count; i++) {
        const char *name = next_of_kind(folder, chosen);
        if (!name || strlen(name) >= *width) return svx_refuse(in, "changed while it was listed");
        (*entries)[i].name = memcpy(names + i * *width, name, strlen(name) + 1);
    }
    return SVX_OK;
}

/* Whether two names are the same but for their numbers and their case. */
static bool are_alike(const char *a, const char *b)
{
    const char *a_end = stem_end(a), *b_end = stem_end(b);
    while (a < a_end && b < b_end) {
        size_t a_digits = strspn(a, digits), b_digits = strspn(b, digits);
        if (a_digits && b_digits)
            a += a_digits, b += b_digits;
        else if (tolower((unsigned char)*a++) != tolower((unsigned char)*b++))
            return false;
    }
    return a == a_end && b == b_end;
}

bool svx_image_are_slices(const char *path, const char *other)
{
    const char *a = basename(path), *b = basename(other);
    return a - path == b - other && strncmp(path, other, (size_t)(a - path)) == 0 &&
           kind_of(a) < OTHER_FILE && kind_of(a) == kind_of(b) && are_alike(a, b);
}

/* As in choose_kind, two TIFF files rule out any other pictures. */
bool svx_image_might_take(const char *folder, const char *path)
{
    kind own = kind_of(basename(path));
    if (own == TIFF_FILE || own >= OTHER_FILE) return own == TIFF_FILE;
    SVX_ON_RETURN(close_folder) DIR *entries = opendir(folder);
    int tiffs = 0;
    while (entries && tiffs < 2 && next_of_kind(entries, TIFF_FILE)) tiffs++;
    return entries && tiffs < 2;
}

/* Where the number at `place` among those in a name begins; at its end if it has fewer. */
static const char *find_number(const char *name, int place)
{
    name += strcspn(name, digits);
    for (; place > 0; place--) {
        name += strspn(name, digits);
        name += strcspn(name, digits);
    }
    return name;
}

/* -1 if there is none. */
static int64_t number_in(const char *name, int place)
{
    const char *number = find_number(name, place);
    return *number ? strtoll(number, NULL, 10) : -1;
}

/* In scan-20 the dash only separates. In z_-20 it may be a sign, which would reverse the order. */
static svx_status check_unsigned(const svx_indexer *in, const char *name, int place)
{
    size_t at = (size_t)(find_number(name, place) - name);
    if (at == 0 || name[at - 1] != '-' || (at > 1 && !strchr("_= (", name[at - 2]))) return SVX_OK;
    return svx_refuse(in,
                      "holds slices such as %s, whose numbers may be negative, so their order is "
                      "unclear; renumber the files from 0 up",
                      name);
}

static int by_number(const void *one, const void *other)
{
    const entry *a = one, *b = other;
    return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
                                  : strcmp(a->name, b->name);
}

static void sort_by(entry *entries, size_t count, int place)
{
    for (size_t i = 0; i < count; i++) entries[i].number = number_in(entries[i].name, place);
    qsort(entries, count, sizeof *entries, by_number);
}

static int64_t step_to(const entry *entries, size_t i)
{
    return entries[i].number - entries[i - 1].number;
}

/* The first entry that repeats a number or follows a gap; `count` if there is none. Every second or
 * tenth slice is no gap, if there are enough to tell. */
static size_t first_irregular(const entry *entries, size_t count)
{
    int64_t step = count > 3 ? INT64_MAX : 1;
    for (size_t i = 1; i < count; i++) {
        if (step_to(entries, i) == 0) return i;
        if (step_to(entries, i) < step) step = step_to(entries, i);
    }
    size_t i = 1;
    while (i < count && step_to(entries, i) == step) i++;
    return i;
}

/* Names may hold other numbers too, such as a date, a channel or a depth. Of those that vary, the
 * first that is regular counts. */
static svx_status put_in_order(const svx_indexer *in, entry *entries, size_t count)
{
    sort_by(entries, count, 0);
    const char *typical = entries[count / 2].name;
    for (size_t i = 0; i < count; i++)
        if (!are_alike(entries[i].name, typical))
            return svx_refuse(in,
                              "holds %s, which is not named like the slice %s; keep one series of "
                              "files in a folder",
                              entries[i].name, typical);
    int varying = 0, last_varying = 0;
    for (int place = 0; number_in(typical, place) >= 0; place++) {
        sort_by(entries, count, place);
        if (entries[0].number == entries[count - 1].number) continue;
        if (first_irregular(entries, count) == count) return check_unsigned(in, typical, place);
        varying++;
        last_varying = place;
    }
    if (count == 1) return SVX_OK;
    sort_by(entries, count, last_varying);
    size_t i = first_irregular(entries, count);
    const char *before = entries[i - 1].name, *after = entries[i].name;
    if (varying > 1)
        return svx_refuse(in,
                          "holds files such as %s and %s, in whose names several numbers vary and "
                          "none counts the slices; keep one series of files in a folder",
                          before, after);
    if (step_to(entries, i) == 0)
        return svx_refuse(in, "holds both %s and %s for one slice; remove one", before, after);
    return svx_refuse(in, "lacks a slice between %s and %s; copy it again, or renumber the files",
                      before, after);
}

static svx_status check_like_first(const svx_indexer *file, const svx_image_layout *first)
{
    const svx_image_layout *own = file->layout;
    if (strcmp(own->format, first->format) != 0)
        return svx_refuse(file, "is a %s file, but %s is %s; all slices must be alike", own->format,
                          first->names, first->format);
    if (own->shape[SVX_Y] == first->shape[SVX_Y] && own->shape[SVX_X] == first->shape[SVX_X] &&
        svx_sample_types_equal(own->type, first->type) && own->channels == first->channels &&
        own->pages.compared == first->pages.compared)
        return svx_check_meaning(file, "", &own->meaning, &first->meaning);
    if (own->meaning.kind == SVX_PALETTE_INDEX && own->type.bits != first->type.bits)
        SVX_TRY(svx_check_meaning(file, "", &own->meaning, &first->meaning));
    return svx_refuse(file,
                      "is %s of %s in %d channel(s), but %s is %s of %s in %d; all slices must "
                      "be alike",
                      svx_extents_in_words(2, own->shape + 1).text,
                      svx_sample_type_name(own->type).text, own->channels, first->names,
                      svx_extents_in_words(2, first->shape + 1).text,
                      svx_sample_type_name(first->type).text, first->channels);
}

/* Writes the file's own layout and size, and its place in the folder's. */
static svx_status index_file(const svx_indexer *in, svx_context *ctx, size_t z,
                             svx_image_layout *own, uint64_t *bytes)
{
    svx_arena arena = svx_arena_on(ctx);
    *own = svx_layout_blank();
    svx_indexer file = {&arena, in->layout->names + z * in->layout->name_bytes, in->options,
                        .layout = own};
    SVX_TRY(svx_indexer_open(&file));
    svx_status status = svx_index_slice(&file, &in->layout->places[z]);
    close(file.descriptor);
    *bytes += file.file_bytes;
    return status == SVX_OK && z > 0 ? check_like_first(&file, in->layout) : status;
}

/* The layout has its names and room for its places. The rest comes from the first file. */
static svx_status index_files(svx_indexer *in, size_t count)
{
    svx_context *ctx = in->arena->ctx;
    svx_image_layout *layout = in->layout, own;
    uint64_t bytes = 0;
    SVX_TRY(index_file(in, ctx, 0, &own, &bytes));
    own.places = layout->places;
    own.names = layout->names;
    own.name_bytes = layout->name_bytes;
    own.files = count;
    *layout = own;

    svx_status status = SVX_OK;
    size_t band_bytes = own.pages.band_bytes, first_failed = count;
    bool is_raw = own.storage == SVX_RAW, is_lossy = own.is_lossy;
    svx_context copy = *ctx; /* a context serves one thread */
#pragma omp parallel for num_threads(ctx->threads) schedule(dynamic) firstprivate(copy, own) \
    reduction(+ : bytes) reduction(max : band_bytes) reduction(&& : is_raw) reduction(|| : is_lossy)
    for (size_t z = 1; z < count; z++) {
        svx_status of_file = index_file(in, &copy, z, &own, &bytes);
        if (own.pages.band_bytes > band_bytes) band_bytes = own.pages.band_bytes;
        is_raw &= own.storage == SVX_RAW;
        is_lossy |= own.is_lossy;
#pragma omp critical
        if (of_file != SVX_OK && z < first_failed) {
            first_failed = z;
            status = svx_fail(ctx, of_file, "%s", copy.message);
        }
    }
    in->file_bytes = bytes;
    layout->pages.band_bytes = band_bytes;
    layout->is_lossy = is_lossy;
    if (layout->storage == SVX_RAW && !is_raw) layout->storage = SVX_TIFF_PAGES;
    return status;
}

svx_status svx_index_folder(svx_indexer *in)
{
    svx_image_layout *layout = in->layout;
    SVX_SCRATCH(scratch, in->arena->ctx);
    entry *entries = NULL;
    size_t count = 0, width = 0, length = strlen(in->path);
    SVX_TRY(list_slices(in, &scratch, &entries, &count, &width));
    layout->name_bytes = length + 1 + width;
    SVX_TRY(put_in_order(in, entries, count));
    layout->places = SVX_NEW_HOST(in->arena, svx_tiff_place, count);
    layout->names = SVX_NEW_HOST(in->arena, char, count * layout->name_bytes);
    SVX_TRY(in->arena->status);
    for (size_t z = 0; z < count; z++)
        snprintf(layout->names + z * layout->name_bytes, layout->name_bytes, "%s%s%s", in->path,
                 in->path[length - 1] == '/' ? "" : "/", entries[z].name);
    SVX_TRY(index_files(in, count));

    size_t used = strlen(layout->format);
    snprintf(layout->format + used, sizeof layout->format - used, " folder");
    layout->shape[SVX_Z] = (int64_t)count;
    layout->remark = (svx_words){""};
    svx_words_add(&layout->remark, "the slices run from %s to %s", entries[0].name,
                  entries[count - 1].name);
    if (count > 1 && step_to(entries, 1) > 1) {
        svx_words_add(&layout->remark, " in steps of %" PRId64, step_to(entries, 1));
        layout->calibration.spacing[SVX_Z] = 0; /* it may be that of the whole series */
    }
    return SVX_OK;
}
