#include "io/checkpoint/attributes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "core/types.h"
#include "io/file/words.h"
#include "mpi/collective.h"
#include "src/grid/field/field.h"

enum { NUMBER_BYTES = 32, SPELLING_BYTES = 160 };

const char *svx_attribute_kind_name(svx_attribute_kind kind)
{
    static const char *const names[] = {
        [SVX_STATE] = "state", [SVX_SETTING] = "setting", [SVX_TEXT_SETTING] = "text"};
    return names[kind];
}

svx_attribute svx_attribute_as_stored(svx_attribute attribute)
{
    if (attribute.kind != SVX_TEXT_SETTING) return attribute;
    attribute.type = SVX_U8;
    attribute.count = strlen(attribute.values);
    return attribute;
}

size_t svx_attribute_bytes(svx_attribute attribute)
{
    attribute = svx_attribute_as_stored(attribute);
    return attribute.count * svx_type_bytes(attribute.type);
}

static const svx_attribute *find(size_t count, const svx_attribute *attributes, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(attributes[i].name, name) == 0) return &attributes[i];
    return NULL;
}

static svx_status check_one(svx_context *ctx, const svx_attribute *a)
{
    SVX_REQUIRE(ctx, svx_field_check_name(ctx, a->name) == SVX_OK,
                "an attribute is named like a field, and %s", ctx->message);
    bool is_text = a->kind == SVX_TEXT_SETTING;
    SVX_REQUIRE(ctx, is_text || ((unsigned)a->kind <= SVX_SETTING && svx_type_bytes(a->type) > 0),
                "the attribute \"%s\" is of no known kind or type", a->name);
    SVX_REQUIRE(ctx, a->values || (!is_text && a->count == 0),
                "the values of the attribute \"%s\" are NULL", a->name);
    return SVX_OK;
}

svx_status svx_attributes_check(svx_context *ctx, size_t count, const svx_attribute *attributes)
{
    SVX_REQUIRE(ctx, attributes || count == 0, "the attributes are NULL");
    size_t bytes = 0;
    uint64_t outline = 0;
    for (size_t i = 0; i < count; i++) {
        SVX_TRY(check_one(ctx, &attributes[i]));
        svx_attribute a = svx_attribute_as_stored(attributes[i]);
        SVX_REQUIRE(ctx, !find(i, attributes, a.name), "two attributes are named \"%s\"", a.name);
        bytes += svx_attribute_bytes(a);
        if (count > SVX_MAX_CHECKPOINT_ITEMS || a.count > SVX_MAX_ATTRIBUTE_BYTES ||
            bytes > SVX_MAX_ATTRIBUTE_BYTES)
            return svx_fail(ctx, SVX_ERR_LIMIT,
                            "a checkpoint holds at most %d attributes, of %d bytes in all",
                            SVX_MAX_CHECKPOINT_ITEMS, SVX_MAX_ATTRIBUTE_BYTES);
        uint64_t form[] = {XXH64(a.name, strlen(a.name), 0), a.kind, a.type, a.count};
        outline = XXH64(form, sizeof form, outline);
    }
    return svx_require_same(ctx, (int64_t)outline,
                            "the ranks differ in the names, kinds, types or counts of attributes");
}

static void spell_item(svx_attribute a, size_t i, char text[NUMBER_BYTES])
{
    const void *values = a.values;
    if (a.kind == SVX_TEXT_SETTING) {
        unsigned char c = ((const unsigned char *)values)[i];
        snprintf(text, NUMBER_BYTES, c < ' ' || c == 0x7f ? "\\x%02x" : "%c", c);
    } else if (a.type == SVX_F64 || a.type == SVX_F32) {
        bool is_single = a.type == SVX_F32;
        double real = is_single ? ((const float *)values)[i] : ((const double *)values)[i];
        snprintf(text, NUMBER_BYTES, "%.*s", NUMBER_BYTES - 1,
                 svx_real_in_words(real, is_single).text);
    } else if (a.type == SVX_U64) {
        snprintf(text, NUMBER_BYTES, "%" PRIu64, ((const uint64_t *)values)[i]);
    } else {
        int64_t whole = a.type == SVX_U8    ? ((const uint8_t *)values)[i]
                        : a.type == SVX_I32 ? ((const int32_t *)values)[i]
                        : a.type == SVX_U32 ? (int64_t)((const uint32_t *)values)[i]
                                            : ((const int64_t *)values)[i];
        snprintf(text, NUMBER_BYTES, "%" PRId64, whole);
    }
}

void svx_attribute_spell(const svx_attribute *attribute, size_t size, char *text)
{
    svx_attribute a = svx_attribute_as_stored(*attribute);
    size_t used = 0;
    if (size > 0) *text = '\0';
    for (size_t i = 0; i < a.count && used < size; i++) {
        char item[NUMBER_BYTES];
        spell_item(a, i, item);
        const char *gap = i > 0 && a.kind != SVX_TEXT_SETTING ? ", " : "";
        used += (size_t)snprintf(text + used, size - used, "%s%s", gap, item);
    }
    if (used >= size && size >= sizeof "...")
        memcpy(text + size - sizeof "...", "...", sizeof "...");
}

/* Adds how they differ to the `list`, if they do. */
static void describe_difference(const svx_attribute *saved, svx_attribute ours, svx_words *list)
{
    if (!saved) {
        svx_words_add(list, "it lacks %s; ", ours.name);
        return;
    }
    bool alike = saved->type == ours.type && saved->count == ours.count;
    size_t bytes = svx_attribute_bytes(ours);
    if (alike &&
        (ours.kind == SVX_STATE || !bytes || memcmp(saved->values, ours.values, bytes) == 0))
        return;
    char there[SPELLING_BYTES], here[SPELLING_BYTES];
    svx_attribute_spell(saved, sizeof there, there);
    svx_attribute_spell(&ours, sizeof here, here);
    if (ours.kind == SVX_STATE || saved->type != ours.type)
        svx_words_add(list, "its %s has another type or count; ", ours.name);
    else if (strcmp(there, here) == 0)
        svx_words_add(list, "its %s differs; ", ours.name);
    else
        svx_words_add(list, "its %s is %s, not %s; ", ours.name, there, here);
}

svx_status svx_attributes_compare(svx_context *ctx, const char *path,
                                  const svx_checkpoint_contents *file, size_t count,
                                  const svx_attribute *attributes)
{
    svx_words list = {""};
    for (const svx_attribute *ours = attributes; count-- > 0; ours++)
        describe_difference(find(file->attribute_count, file->attributes, ours->name),
                            svx_attribute_as_stored(*ours), &list);
    if (!*list.text) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_INPUT,
                    "%s is the checkpoint of another run: %srepeat that run's settings, or name "
                    "another file",
                    path, list.text);
}

void svx_attributes_restore(const svx_checkpoint_contents *file, size_t count,
                            const svx_attribute *attributes)
{
    for (size_t i = 0; i < count; i++) {
        const svx_attribute *a = &attributes[i];
        const svx_attribute *saved = find(file->attribute_count, file->attributes, a->name);
        if (saved && a->kind == SVX_STATE && a->count > 0)
            memcpy(a->values, saved->values, svx_attribute_bytes(*a));
    }
}
