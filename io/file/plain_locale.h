/* The C locale, for numbers in files: a host program's may have decimal commas. */
#ifndef SVX_IO_FILE_PLAIN_LOCALE_H
#define SVX_IO_FILE_PLAIN_LOCALE_H

#include <locale.h>

#include "core/context.h"

static inline svx_status svx_plain_locale_create(svx_context *ctx, locale_t *out)
{
    *out = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return *out ? SVX_OK : svx_fail(ctx, SVX_ERR_MEMORY, "out of host memory for a locale");
}

/* Accepts 0. */
static inline void svx_plain_locale_release(locale_t *locale)
{
    if (*locale) freelocale(*locale);
}

#endif
