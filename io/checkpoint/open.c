/* Reading a checkpoint's header and tables. Every size is checked against the file's length before
 * memory is taken for it. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sparvox/image.h>

#include "core/types.h"
#include "io/checkpoint/attributes.h"
#include "io/checkpoint/reader.h"
#include "io/file/input_file.h"
#include "src/grid/field/field.h"

enum { WORD_BYTES = 64, MAX_RANKS = 1 << 24 };

static bool read_numbers(hid_t file, const char *object, const char *name, svx_type type,
                         hssize_t count, void *values)
{
    SVX_HDF5_ID(attribute, H5Aopen_by_name(file, object, name, H5P_DEFAULT, H5P_DEFAULT));
    SVX_HDF5_ID(space, H5Aget_space(attribute));
    SVX_HDF5_ID(stored, H5Aget_type(attribute));
    return H5Sget_simple_extent_npoints(space) == count &&
           H5Tequal(stored, svx_hdf5_type(type)) > 0 && H5Aread(attribute, stored, values) >= 0;
}

/* Printable ASCII. */
static bool read_word(hid_t file, const char *object, const char *name, char word[WORD_BYTES])
{
    memset(word, 0, WORD_BYTES);
    SVX_HDF5_ID(attribute, H5Aopen_by_name(file, object, name, H5P_DEFAULT, H5P_DEFAULT));
    SVX_HDF5_ID(space, H5Aget_space(attribute));
    SVX_HDF5_ID(stored, H5Aget_type(attribute));
    if (H5Sget_simple_extent_npoints(space) != 1 || H5Tget_class(stored) != H5T_STRING ||
        H5Tis_variable_str(stored) != 0 || H5Tget_size(stored) >= WORD_BYTES ||
        H5Aread(attribute, stored, word) < 0)
        return false;
    while (*word >= ' ' && *word <= '~') word++;
    return !*word;
}

static bool calls_itself_a_checkpoint(hid_t file)
{
    char format[WORD_BYTES];
    return read_word(file, "/", "format", format) && strcmp(format, SVX_CHECKPOINT_FORMAT) == 0;
}

static svx_status open_file(svx_checkpoint_reader *reader)
{
    svx_context *ctx = reader->ctx;
    const char *path = reader->path;
    struct stat about;
    SVX_REQUIRE(ctx, path, "the checkpoint's path is NULL");
    if (stat(path, &about) != 0 || access(path, R_OK) != 0)
        return svx_fail(ctx, SVX_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(about.st_mode))
        return svx_fail(ctx, SVX_ERR_INPUT, "cannot read %s: it is not a regular file", path);
    reader->contents.bytes = reader->unclaimed = about.st_size;
    reader->file = svx_hdf5_open(path);
    if (reader->file < 0)
        return svx_fail(ctx, SVX_ERR_INPUT,
                        "%s is damaged, or is not a checkpoint (%s); restore a copy of it, or name "
                        "another file",
                        path, svx_hdf5_why().text);
    if (calls_itself_a_checkpoint(reader->file)) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_INPUT,
                    "%s is an HDF5 file, but not a checkpoint; name another file", path);
}

static svx_status read_header(svx_arena *arena, svx_checkpoint_reader *reader)
{
    svx_checkpoint_contents *c = &reader->contents;
    hid_t file = reader->file;
    char *writer = SVX_NEW_HOST(arena, char, WORD_BYTES);
    SVX_TRY(arena->status);
    c->writer = writer;
    if (!read_numbers(file, "/", "version", SVX_I64, 1, &c->version) || c->version < 1 ||
        !read_word(file, "/", "writer", writer))
        return svx_checkpoint_damaged(reader, "its %s cannot be read", "version");
    if (c->version > SVX_CHECKPOINT_VERSION)
        return svx_fail(reader->ctx, SVX_ERR_INPUT,
                        "%s is in format %" PRId64 ", which is newer than this Sparvox; use "
                        "Sparvox %s or later",
                        reader->path, c->version, writer);

    uint8_t periodic[3], unitless;
    if (!read_numbers(file, "/", "shape", SVX_I64, 3, c->domain.shape) ||
        !read_numbers(file, "/", "periodic", SVX_U8, 3, periodic) ||
        !read_numbers(file, "/", "spacing", SVX_F64, 3, c->domain.spacing) ||
        !read_numbers(file, "/", "unitless", SVX_U8, 1, &unitless) ||
        !read_numbers(file, "/", "voxels", SVX_I64, 1, &c->voxels) || c->voxels < 0 ||
        !read_numbers(file, "/", "phases", SVX_I64, 1, &c->phases) || c->phases < 1 ||
        c->phases > SVX_MAX_PHASES)
        return svx_checkpoint_damaged(reader, "its %s cannot be read", "header");
    for (int axis = 0; axis < 3; axis++) c->domain.periodic[axis] = periodic[axis];
    c->domain.is_unitless = unitless;
    if (svx_domain_check(reader->ctx, &c->domain) == SVX_OK) return SVX_OK;
    return svx_checkpoint_damaged(reader, "%s", reader->ctx->message);
}

static svx_status read_scan(svx_checkpoint_reader *reader)
{
    int64_t scan[3] = {1, 1, SVX_EDGES_PLAIN};
    bool is_sound = (H5Aexists(reader->file, "scan") == 0 ||
                     read_numbers(reader->file, "/", "scan", SVX_I64, 3, scan)) &&
                    scan[0] >= 1 && scan[0] <= SVX_MAX_MIRROR && scan[1] >= 1 &&
                    scan[1] <= SVX_MAX_REFINE && scan[2] >= 0 && scan[2] <= SVX_EDGES_IN_DOUBT;
    for (int axis = 0; axis < 3 && is_sound; axis++) {
        int64_t edge = reader->contents.domain.shape[axis], copies = scan[0] * scan[1];
        is_sound = copies == 1 || (edge > 0 && edge % copies == 0);
    }
    if (!is_sound) return svx_checkpoint_damaged(reader, "its %s cannot be read", "header");
    reader->scan = (svx_scan_facts){(int)scan[0], (int)scan[1], (svx_edges_source)scan[2]};
    return SVX_OK;
}

/* Other kinds of link could lead into other files. */
static bool lies_in_file(hid_t file, const char *name)
{
    H5L_info_t link;
    return H5Lget_info(file, name, &link, H5P_DEFAULT) >= 0 && link.type == H5L_TYPE_HARD;
}

/* The type and length of a contiguous dataset, whose bytes must really be in the file. */
static svx_status survey(svx_checkpoint_reader *reader, const char *name, size_t columns,
                         svx_type *type, int64_t *rows)
{
    SVX_HDF5_ID(dataset, lies_in_file(reader->file, name)
                             ? H5Dopen2(reader->file, name, H5P_DEFAULT)
                             : H5I_INVALID_HID);
    SVX_HDF5_ID(creation, H5Dget_create_plist(dataset));
    if (H5Pget_layout(creation) != H5D_CONTIGUOUS || H5Pget_external_count(creation) != 0)
        return svx_checkpoint_damaged(reader, "its dataset %s cannot be read", name);
    SVX_HDF5_ID(space, H5Dget_space(dataset));
    SVX_HDF5_ID(stored, H5Dget_type(dataset));
    hsize_t shape[H5S_MAX_RANK] = {0, 1};
    for (*type = SVX_U8; *type <= SVX_F64 && H5Tequal(stored, svx_hdf5_type(*type)) <= 0;) ++*type;
    if (H5Sget_simple_extent_dims(space, shape, NULL) != (columns == 1 ? 1 : 2) ||
        shape[1] != columns || *type > SVX_F64)
        return svx_checkpoint_damaged(reader, "its dataset %s has the wrong form", name);

    size_t row_bytes = columns * svx_type_bytes(*type);
    if (shape[0] > (hsize_t)reader->unclaimed / row_bytes ||
        (shape[0] > 0 && H5Dget_offset(dataset) == HADDR_UNDEF))
        return svx_checkpoint_damaged(reader, "its dataset %s claims more than the file holds",
                                      name);
    *rows = (int64_t)shape[0];
    reader->unclaimed -= *rows * (int64_t)row_bytes;
    return SVX_OK;
}

static svx_status match_checksum(const svx_checkpoint_reader *reader, const char *object,
                                 uint64_t checksum)
{
    uint64_t stored = 0;
    if (read_numbers(reader->file, object, "checksum", SVX_U64, 1, &stored) && stored == checksum)
        return SVX_OK;
    return svx_checkpoint_damaged(reader, "the checksum of /%s is wrong", object);
}

svx_status svx_checkpoint_check_sum(const svx_checkpoint_reader *reader, const char *dataset,
                                    uint64_t part)
{
    SVX_TRY(svx_all_reduce(reader->ctx, SVX_SUM, SVX_U64, 1, &part));
    return match_checksum(reader, dataset, part);
}

/* A NUL follows the values. */
static svx_status read_whole(svx_arena *arena, const svx_checkpoint_reader *reader,
                             const char *name, svx_type type, size_t count, void **values)
{
    size_t bytes = count * svx_type_bytes(type);
    *values = SVX_NEW_HOST(arena, char, bytes + 1);
    SVX_TRY(arena->status);
    SVX_HDF5_ID(dataset, H5Dopen2(reader->file, name, H5P_DEFAULT));
    if (count > 0 && !svx_hdf5_move_rows(SVX_HDF5_READ, dataset, type, 0, count, *values))
        return svx_checkpoint_damaged(reader, "its dataset %s cannot be read", name);
    return match_checksum(reader, name, svx_whole_checksum(*values, bytes));
}

static svx_status read_splitters(svx_arena *arena, svx_checkpoint_reader *reader)
{
    svx_type type = SVX_U8;
    int64_t count = 0;
    void *values = NULL;
    SVX_TRY(survey(reader, "cuts", 1, &type, &count));
    if (type != SVX_I64 || count < 2 || count > MAX_RANKS)
        return svx_checkpoint_damaged(reader, "its dataset %s has the wrong form", "cuts");
    SVX_TRY(read_whole(arena, reader, "cuts", type, (size_t)count, &values));
    const int64_t *splitters = reader->splitters = values;
    reader->contents.ranks = count - 1;
    bool in_order = splitters[0] == 0 && splitters[count - 1] == INT64_MAX;
    for (int64_t i = 1; i < count; i++) in_order &= splitters[i - 1] <= splitters[i];
    return in_order ? SVX_OK : svx_checkpoint_damaged(reader, "its %s are out of order", "cuts");
}

static svx_status survey_pair(svx_checkpoint_reader *reader, svx_saved_blocks *saved)
{
    svx_type key_type = SVX_U8, mask_type = SVX_U8;
    int64_t masks = 0;
    SVX_TRY(survey(reader, saved->keys, 1, &key_type, &saved->blocks));
    SVX_TRY(survey(reader, saved->masks, SVX_BLOCK_WORDS, &mask_type, &masks));
    if (key_type == SVX_U64 && mask_type == SVX_U64 && masks == saved->blocks) return SVX_OK;
    return svx_checkpoint_damaged(reader, "its dataset %s or %s has the wrong form", saved->keys,
                                  saved->masks);
}

static svx_status survey_blocks(svx_checkpoint_reader *reader)
{
    reader->active = (svx_saved_blocks){"keys", "masks", .voxels = reader->contents.voxels};
    SVX_TRY(survey_pair(reader, &reader->active));
    reader->contents.blocks = reader->active.blocks;
    if (H5Aexists(reader->file, "outside") == 0) return SVX_OK;
    reader->outside = (svx_saved_blocks){.keys = "outside_keys", .masks = "outside_masks"};
    if (!read_numbers(reader->file, "/", "outside", SVX_I64, 1, &reader->outside.voxels))
        return svx_checkpoint_damaged(reader, "its %s cannot be read", "outside");
    return survey_pair(reader, &reader->outside);
}

typedef struct names {
    size_t count;
    char (*of)[SVX_MAX_NAME + 2]; /* with room to see that one is too long */
} names;

static herr_t note_name(hid_t group, const char *name, const H5L_info_t *link, void *user)
{
    (void)group;
    names *list = user;
    if (!link->corder_valid || (uint64_t)link->corder >= list->count) return -1;
    strncpy(list->of[link->corder], name, SVX_MAX_NAME + 1);
    return 0;
}

/* In the order in which they were saved. Asked to sort a damaged group itself, HDF5 1.10 crashes.
 */
static svx_status list_members(svx_arena *arena, const svx_checkpoint_reader *reader,
                               const char *group, names *list)
{
    H5G_info_t about;
    if (!lies_in_file(reader->file, group) ||
        H5Gget_info_by_name(reader->file, group, &about, H5P_DEFAULT) < 0 ||
        about.nlinks > SVX_MAX_CHECKPOINT_ITEMS)
        return svx_checkpoint_damaged(reader, "its %s cannot be listed", group);
    *list = (names){.count = about.nlinks};
    list->of = svx_arena_take(arena, SVX_MEMORY_HOST, list->count, sizeof *list->of);
    SVX_TRY(arena->status);
    if (H5Literate_by_name(reader->file, group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, note_name,
                           list, H5P_DEFAULT) < 0)
        return svx_checkpoint_damaged(reader, "its %s cannot be listed", group);
    uint64_t checksum = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (svx_field_check_name(reader->ctx, list->of[i]) != SVX_OK)
            return svx_checkpoint_damaged(reader, "%s", reader->ctx->message);
        checksum += svx_member_checksum(list->of[i], i);
    }
    return match_checksum(reader, group, checksum);
}

static bool read_parts(const svx_checkpoint_reader *reader, const char *dataset, int64_t *parts)
{
    return H5Aexists_by_name(reader->file, dataset, "parts", H5P_DEFAULT) == 0 ||
           (read_numbers(reader->file, dataset, "parts", SVX_I64, 1, parts) && *parts >= 1 &&
            *parts <= SVX_MAX_PARTS);
}

static svx_status survey_fields(svx_arena *arena, svx_checkpoint_reader *reader)
{
    names list;
    SVX_TRY(list_members(arena, reader, "fields", &list));
    svx_checkpoint_field *fields = SVX_NEW_HOST(arena, svx_checkpoint_field, list.count);
    reader->parts = SVX_NEW_HOST(arena, int64_t, list.count);
    SVX_TRY(arena->status);
    bool lacks_phases = reader->contents.phases > 1;
    for (size_t i = 0; i < list.count; i++) {
        svx_checkpoint_field *field = &fields[i];
        svx_member_path path = svx_member_of("fields", field->name = list.of[i]);
        int64_t rows = 0;
        SVX_TRY(survey(reader, path.text, 1, &field->type, &rows));
        if (rows != reader->contents.voxels || !read_parts(reader, path.text, &reader->parts[i]) ||
            !read_numbers(reader->file, path.text, "background", SVX_F64, 1, &field->background))
            return svx_checkpoint_damaged(reader, "its dataset %s has the wrong form", path.text);
        if (svx_field_check_type(reader->ctx, field->name, field->type, field->background) !=
            SVX_OK)
            return svx_checkpoint_damaged(reader, "%s", reader->ctx->message);
        if (field->type == SVX_U8 && strcmp(field->name, SVX_PHASE_FIELD) == 0)
            lacks_phases = false;
    }
    if (lacks_phases)
        return svx_checkpoint_damaged(reader, "it lacks the field %s", SVX_PHASE_FIELD);
    reader->contents.field_count = list.count;
    reader->contents.fields = fields;
    return SVX_OK;
}

static svx_status read_attribute(svx_arena *arena, svx_checkpoint_reader *reader, int64_t *capacity,
                                 svx_attribute *a)
{
    svx_member_path path = svx_member_of("attributes", a->name);
    int64_t count = 0;
    char kind[WORD_BYTES];
    SVX_TRY(survey(reader, path.text, 1, &a->type, &count));
    a->count = (size_t)count;
    *capacity -= count * (int64_t)svx_type_bytes(a->type);
    bool has_kind = read_word(reader->file, path.text, "kind", kind);
    while (a->kind <= SVX_TEXT_SETTING && strcmp(kind, svx_attribute_kind_name(a->kind)) != 0)
        a->kind++;
    if (*capacity < 0 || !has_kind || a->kind > SVX_TEXT_SETTING ||
        (a->kind == SVX_TEXT_SETTING && a->type != SVX_U8))
        return svx_checkpoint_damaged(reader, "its dataset %s has the wrong form", path.text);
    return read_whole(arena, reader, path.text, a->type, a->count, &a->values);
}

static svx_status read_attributes(svx_arena *arena, svx_checkpoint_reader *reader)
{
    names list;
    SVX_TRY(list_members(arena, reader, "attributes", &list));
    svx_attribute *attributes = SVX_NEW_HOST(arena, svx_attribute, list.count);
    SVX_TRY(arena->status);
    int64_t capacity = SVX_MAX_ATTRIBUTE_BYTES;
    for (size_t i = 0; i < list.count; i++) {
        attributes[i].name = list.of[i];
        SVX_TRY(read_attribute(arena, reader, &capacity, &attributes[i]));
    }
    reader->contents.attribute_count = list.count;
    reader->contents.attributes = attributes;
    return SVX_OK;
}

static uint64_t stored_checksum(const svx_checkpoint_reader *reader, const char *dataset)
{
    uint64_t stored = 0;
    return dataset && read_numbers(reader->file, dataset, "checksum", SVX_U64, 1, &stored) ? stored
                                                                                           : 0;
}

/* Ranks may see different files, on disks of their own or as one is being replaced. The values are
 * later held to their checksums, so it is enough to compare those. */
static svx_status require_one_file(const svx_checkpoint_reader *reader)
{
    const svx_checkpoint_contents *c = &reader->contents;
    uint64_t sum = stored_checksum(reader, "keys") + stored_checksum(reader, "masks") +
                   stored_checksum(reader, reader->outside.keys) +
                   stored_checksum(reader, reader->outside.masks);
    for (size_t i = 0; i < c->field_count; i++)
        sum +=
            (2 * i + 1) * stored_checksum(reader, svx_member_of("fields", c->fields[i].name).text);
    for (size_t i = 0; i < c->attribute_count; i++)
        sum += svx_whole_checksum(c->attributes[i].values, svx_attribute_bytes(c->attributes[i]));
    const uint64_t outline[] = {c->bytes, c->ranks, c->blocks, c->voxels, c->field_count, sum};
    return svx_require_same_digest(reader->ctx, reader->path,
                                   svx_whole_checksum(outline, sizeof outline));
}

svx_status svx_checkpoint_open(svx_arena *arena, svx_checkpoint_reader *reader)
{
    SVX_TRY(open_file(reader));
    SVX_TRY(read_header(arena, reader));
    SVX_TRY(read_scan(reader));
    SVX_TRY(read_splitters(arena, reader));
    SVX_TRY(survey_blocks(reader));
    SVX_TRY(survey_fields(arena, reader));
    SVX_TRY(read_attributes(arena, reader));
    return require_one_file(reader);
}

void svx_checkpoint_close(svx_checkpoint_reader *reader)
{
    svx_hdf5_release(&reader->file);
}

bool svx_checkpoint_recognize(svx_context *ctx, const char *path)
{
    SVX_CHECKPOINT_READER(reader, ctx, path);
    double votes = ctx->rank == 0 && open_file(&reader) == SVX_OK;
    svx_sum_unchecked(ctx, 1, &votes);
    return votes > 0;
}
