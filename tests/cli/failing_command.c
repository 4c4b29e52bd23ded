/* Linked with the command's objects, whose own requests for memory then come here. With FAIL_AT=N,
 * the Nth fails. A place in the code counts only the first few times that it asks. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_PLACES = 64, TURNS_OF_A_PLACE = 2 };

static bool fails(const void *place)
{
    static const void *places[MOST_PLACES];
    static int turns[MOST_PLACES];
    static long requests;
    int i = 0;
    while (places[i] && places[i] != place)
        if (++i == MOST_PLACES) abort();
    places[i] = place;
    const char *setting = getenv("FAIL_AT");
    if (!setting || ++turns[i] > TURNS_OF_A_PLACE || ++requests != strtol(setting, NULL, 10))
        return false;
    fputs("failing now\n", stderr);
    errno = ENOMEM;
    return true;
}

__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(open_memstream) __real_open_memstream, __wrap_open_memstream;

void *__wrap_malloc(size_t bytes)
{
    return fails(__builtin_return_address(0)) ? NULL : __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __real_calloc(count, size);
}

FILE *__wrap_open_memstream(char **text, size_t *bytes)
{
    return fails(__builtin_return_address(0)) ? NULL : __real_open_memstream(text, bytes);
}
