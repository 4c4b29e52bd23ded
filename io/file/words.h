/* Numbers as text, and short texts for messages. */
#ifndef SVX_IO_FILE_WORDS_H
#define SVX_IO_FILE_WORDS_H

#include <locale.h>

#include "io/image/samples.h"

/* The C locale, for numbers in files: a host program's may have decimal commas. It is built into
 * glibc and musl, so asking for it cannot fail and leaves nothing to free. */
static inline locale_t svx_plain_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Built piece by piece. What does not fit is left off. */
typedef struct svx_words {
    char text[1024];
} svx_words;

void svx_words_add(svx_words *words, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* With as few digits as read back as the same double, or float. */
svx_words svx_real_in_words(double value, bool is_single);
/* Such as "7", "..0.5" or "255,0,0": the shortest text that means the same for samples of `type`.
 */
svx_words svx_range_in_words(svx_sample_type type, svx_value_range range);
/* Such as "100 x 50 x 60". */
svx_words svx_extents_in_words(int count, const int64_t *extents);

#endif
