/* sparvox/checkpoint.h: a grid, its fields and the program's own variables in one HDF5 file, which
 * any number of ranks and either back end can load. See docs/reference/checkpoints.md. */
#ifndef SVX_CHECKPOINT_H
#define SVX_CHECKPOINT_H

#include <sparvox/field.h>

SVX_BEGIN_DECLS

enum {
    SVX_MAX_CHECKPOINT_ITEMS = 10000, /**< Fields, and likewise attributes, in one file. */
    SVX_MAX_ATTRIBUTE_BYTES = 1 << 26 /**< Of all attributes together. */
};

typedef enum svx_attribute_kind {
    SVX_STATE,       /**< Loading overwrites it with what was saved. */
    SVX_SETTING,     /**< Loading refuses a file in which it has other bits. */
    SVX_TEXT_SETTING /**< A setting that is a string. Its `type` and `count` are ignored. */
} svx_attribute_kind;

/** A variable of the program, such as {"step", SVX_I64, 1, &step, SVX_STATE}. */
typedef struct svx_attribute {
    const char *name; /**< Under the rules for the name of a field. */
    svx_type type;
    size_t count;
    void *values; /**< In host memory. Rank 0's are saved. */
    svx_attribute_kind kind;
} svx_attribute;

/** Saves the grid, all its fields but those marked scratch, and `count` attributes. Collective. An
 * older file at `path` stays until the new one is on disk and has been read back. SVX_ERR_INPUT if
 * another run has locked it. */
SVX_API svx_status svx_checkpoint_save(const svx_grid *grid, const char *path, size_t count,
                                       const svx_attribute *attributes);

/** Makes the saved grid with its fields. The file must have each of the `count` attributes, and may
 * have more. Collective. SVX_ERR_INPUT if it is damaged, or a setting differs: the message names
 * which. On failure `*out` is NULL and the attributes are as they were. */
SVX_API svx_status svx_checkpoint_load(svx_context *ctx, const char *path, size_t count,
                                       const svx_attribute *attributes, svx_grid **out);

typedef struct svx_checkpoint_field {
    const char *name;
    svx_type type;
    double background;
} svx_checkpoint_field;

typedef struct svx_checkpoint_contents {
    int64_t version;    /**< Of the format. */
    const char *writer; /**< The version of Sparvox that saved it. */
    int64_t ranks, bytes, voxels, blocks, phases;
    svx_domain domain;
    size_t field_count, attribute_count;
    const svx_checkpoint_field *fields;
    const svx_attribute *attributes;
} svx_checkpoint_contents;

/** Checks every value in the file against its checksum, without making the grid, and says what it
 * holds. Collective. On failure `*out` is NULL. */
SVX_API svx_status svx_checkpoint_inspect(svx_context *ctx, const char *path,
                                          svx_checkpoint_contents **out);
SVX_API void svx_checkpoint_contents_destroy(svx_checkpoint_contents *contents); /**< Or NULL. */

/** Whether the file calls itself a checkpoint. Collective. */
SVX_API bool svx_checkpoint_recognize(svx_context *ctx, const char *path);

/** Writes the values, cut short with "..." to fit `size` bytes. Reals read back exactly. */
SVX_API void svx_attribute_spell(const svx_attribute *attribute, size_t size, char *text);

SVX_END_DECLS
#endif
