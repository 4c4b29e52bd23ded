/* Which values an image holds. */
#ifndef SVX_IO_IMAGE_INSPECT_SURVEY_H
#define SVX_IO_IMAGE_INSPECT_SURVEY_H

#include "io/image/image.h"

/* Reads the whole image, for a refusal to list its values: such as "the values 0, 128 and 255".
 * Also tells which of the selection's ranges it has. Collective, up to the caller's svx_agree. */
svx_status svx_image_survey(const svx_image *image, const svx_selection *selection,
                            uint8_t has_phase[SVX_MAX_PHASES], svx_words *values);

#endif
