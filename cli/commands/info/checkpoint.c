/* sparvox info on a checkpoint: verifies all of it, and lists what it holds. */
#include <inttypes.h>
#include <stdio.h>

#include <sparvox/checkpoint.h>

#include "cli/commands/info/info.h"
#include "cli/json.h"

static const char *const type_names[] = {
    [SVX_U8] = "u8",   [SVX_I32] = "i32", [SVX_U32] = "u32", [SVX_I64] = "i64",
    [SVX_U64] = "u64", [SVX_F32] = "f32", [SVX_F64] = "f64"};

static void print_domain(FILE *out, const svx_domain *domain)
{
    for (int axis = 0; axis < 3; axis++) {
        fprintf(out, "%-20c", "zyx"[axis]);
        if (domain->shape[axis] == 0) fprintf(out, "open");
        if (domain->shape[axis] > 0) fprintf(out, "%" PRId64 " voxels", domain->shape[axis]);
        if (domain->spacing[axis] > 0) fprintf(out, ", spacing %g", domain->spacing[axis]);
        fprintf(out, "%s\n", domain->periodic[axis] ? ", periodic" : "");
    }
}

static void print_table(FILE *out, const char *path, const svx_checkpoint_contents *c)
{
    fprintf(out, "%s: a checkpoint of %" PRId64 " bytes; all its checksums are right\n\n", path,
            c->bytes);
    fprintf(out, "%-20sSparvox %s on %" PRId64 " rank%s, in format %" PRId64 "\n", "saved by",
            c->writer, c->ranks, c->ranks == 1 ? "" : "s", c->version);
    fprintf(out, "%-20s%" PRId64 " in %" PRId64 " blocks\n", "active voxels", c->voxels, c->blocks);
    print_domain(out, &c->domain);
    if (c->field_count > 0) fprintf(out, "\n%-20s%-6s%s\n", "field", "type", "background");
    for (size_t i = 0; i < c->field_count; i++)
        fprintf(out, "%-19s %-6s%g\n", c->fields[i].name, type_names[c->fields[i].type],
                c->fields[i].background);
    if (c->attribute_count > 0) fprintf(out, "\n%-20s%s\n", "attribute", "value");
    for (size_t i = 0; i < c->attribute_count; i++) {
        char text[81];
        svx_attribute_spell(&c->attributes[i], sizeof text, text);
        fprintf(out, "%-19s %s\n", c->attributes[i].name, text);
    }
}

static json_t *number_as_json(const svx_attribute *a, size_t i)
{
    const void *values = a->values;
    switch (a->type) {
    case SVX_U8:
        return json_integer(((const uint8_t *)values)[i]);
    case SVX_I32:
        return json_integer(((const int32_t *)values)[i]);
    case SVX_U32:
        return json_integer(((const uint32_t *)values)[i]);
    case SVX_I64:
        return json_integer(((const int64_t *)values)[i]);
    case SVX_U64: /* as text, which most readers of JSON would not round */
        return json_sprintf("%" PRIu64, ((const uint64_t *)values)[i]);
    case SVX_F32:
        return cli_json_real(((const float *)values)[i]);
    default:
        return cli_json_real(((const double *)values)[i]);
    }
}

static json_t *attribute_as_json(const svx_attribute *a)
{
    if (a->kind == SVX_TEXT_SETTING) return cli_json_text(a->values);
    if (a->count == 1) return number_as_json(a, 0);
    json_t *numbers = json_array();
    for (size_t i = 0; i < a->count; i++) json_array_append_new(numbers, number_as_json(a, i));
    return numbers;
}

static void print_json(cli_session *session, const char *path, const svx_checkpoint_contents *c)
{
    json_t *fields = json_array(), *attributes = json_object();
    for (const svx_checkpoint_field *f = c->fields; f < c->fields + c->field_count; f++)
        json_array_append_new(fields, json_pack("{so ss so}", "name", cli_json_text(f->name),
                                                "dtype", type_names[f->type], "background",
                                                cli_json_real(f->background)));
    for (const svx_attribute *a = c->attributes; a < c->attributes + c->attribute_count; a++) {
        json_t *name = cli_json_text(a->name);
        json_object_set_new(attributes, json_string_value(name), attribute_as_json(a));
        json_decref(name);
    }
    const bool *periodic = c->domain.periodic;
    bool has_unit = c->domain.spacing[0] > 0 && !c->domain.is_unitless;
    // clang-format off
    cli_json_print(session, json_pack("{so ss sb sI s{ss sI} sI so s[bbb] so* ss sI sI so so}",
                                      "input", cli_json_text(path),
                                      "kind", "checkpoint",
                                      "verified", true,
                                      "format_version", (json_int_t)c->version,
                                      "saved_by", "version", c->writer, "ranks", (json_int_t)c->ranks,
                                      "bytes", (json_int_t)c->bytes,
                                      "shape", cli_json_shape(c->domain.shape),
                                      "periodic", periodic[0], periodic[1], periodic[2],
                                      "voxel_size", cli_json_voxel_size(c->domain.spacing),
                                      "length_unit", has_unit ? "m" : "voxel",
                                      "voxels", (json_int_t)c->voxels,
                                      "blocks", (json_int_t)c->blocks,
                                      "fields", fields,
                                      "attributes", attributes));
    // clang-format on
}

void cli_info_checkpoint(cli_session *session, const char *path)
{
    svx_checkpoint_contents *contents = NULL;
    if (!cli_ok(session, svx_checkpoint_inspect(session->ctx, path, &contents))) return;
    if (cli_prints(session) && session->json) print_json(session, path, contents);
    if (cli_prints(session) && !session->json) print_table(session->out, path, contents);
    svx_checkpoint_contents_destroy(contents);
}
