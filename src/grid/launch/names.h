/* The names of a kernel's arguments, read from the text of its declaration and of a call. The
 * preprocessor can hand over no more than that text. */
#ifndef SVX_GRID_LAUNCH_NAMES_H
#define SVX_GRID_LAUNCH_NAMES_H

#include <sparvox/kernel.h>

typedef struct svx_argument_name {
    const char *text; /* not terminated */
    int length;       /* 0 if there is no name, or the declaration is too intricate to tell */
    int dimensions;   /* of an array */
} svx_argument_name;

/* Reads one name of a group's `*declarations`, and moves past it. False at their end. */
bool svx_next_argument(const char **declarations, svx_argument_name *out);
/* The first parameter for which the `spelling` of a call has no value. */
svx_argument_name svx_forgotten_parameter(const svx_kernel *kernel, const char *spelling);

#endif
