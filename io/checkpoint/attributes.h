/* The program's own variables in a checkpoint. */
#ifndef SVX_IO_CHECKPOINT_ATTRIBUTES_H
#define SVX_IO_CHECKPOINT_ATTRIBUTES_H

#include <sparvox/checkpoint.h>

#include "core/context.h"

/* The word for a kind in the file. */
const char *svx_attribute_kind_name(svx_attribute_kind kind);
/* With the type and count of a text filled in. */
svx_attribute svx_attribute_as_stored(svx_attribute attribute);
size_t svx_attribute_bytes(svx_attribute attribute);

/* Checks that they are valid, and that all ranks have the same ones. Collective. */
svx_status svx_attributes_check(svx_context *ctx, size_t count, const svx_attribute *attributes);
/* Refuses a file that lacks any of `attributes`, or has other settings. */
svx_status svx_attributes_compare(svx_context *ctx, const char *path,
                                  const svx_checkpoint_contents *file, size_t count,
                                  const svx_attribute *attributes);
/* Overwrites the state among them, once they have passed the comparison. */
void svx_attributes_restore(const svx_checkpoint_contents *file, size_t count,
                            const svx_attribute *attributes);

#endif
