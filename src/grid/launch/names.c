#include "src/grid/launch/names.h"

#include <string.h>

enum { MOST_NAMES = 2 * SVX_MAX_KERNEL_FIELDS };

static bool is_in_word(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           (c & 0x80);
}

static const char *past_quoted(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote) at += *at == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

/* Past a word, a literal, anything in brackets, or else one character. */
static const char *past_token(const char *at)
{
    if (is_in_word(*at)) {
        while (is_in_word(*at)) at++;
        return at;
    }
    int depth = 0;
    do {
        depth +=
            (*at == '(' || *at == '[' || *at == '{') - (*at == ')' || *at == ']' || *at == '}');
        at = *at == '"' || *at == '\'' ? past_quoted(at) : at + 1;
    } while (*at && depth > 0);
    return at;
}

bool svx_next_argument(const char **declarations, svx_argument_name *out)
{
    const char *at = *declarations + strspn(*declarations, ",; ");
    if (!*at) return false;
    *out = (svx_argument_name){at, 0, 0};
    bool is_width = false; /* of a bit field */
    for (const char *next = NULL; *at && *at != ',' && *at != ';'; at = next) {
        next = past_token(at);
        is_width |= *at == ':';
        if (is_in_word(*at) && !is_width) *out = (svx_argument_name){at, (int)(next - at), 0};
        if (*at == '(' || *at == '{') out->length = 0;
        out->dimensions += *at == '[';
    }
    *declarations = at;
    return true;
}

typedef struct member {
    svx_argument_name name;
    bool is_missing;
} member;

static size_t list_members(const svx_kernel *kernel, member members[MOST_NAMES])
{
    size_t count = 0;
    for (size_t k = 0; k < SVX_MAX_GROUPS && kernel->groups[k].names; k++) {
        const char *rest = kernel->groups[k].names;
        for (; count < MOST_NAMES && svx_next_argument(&rest, &members[count].name); count++)
            members[count].is_missing =
                kernel->groups[k].role == SVX_AS_PARAMS && members[count].name.length > 0;
    }
    return count;
}

static size_t find_member(size_t count, const member *members, const char *name)
{
    size_t length = (size_t)(past_token(name) - name), k = 0;
    while (k < count && !((size_t)members[k].name.length == length &&
                          memcmp(members[k].name.text, name, length) == 0))
        k++;
    return k;
}

svx_argument_name svx_forgotten_parameter(const svx_kernel *kernel, const char *spelling)
{
    member members[MOST_NAMES];
    size_t count = list_members(kernel, members), next = 0;
    for (const char *at = spelling + strspn(spelling, ", "); *at; at += strspn(at, ", ")) {
        /* As in any initialiser, a value without a name is for the member after the last. */
        const char *word = at + 1 + strspn(at + 1, " ");
        if (*at == '.' && is_in_word(*word) && !(*word >= '0' && *word <= '9'))
            next = find_member(count, members, word);
        if (next >= count) return (svx_argument_name){0};
        members[next++].is_missing = false;
        while (*at && *at != ',') at = past_token(at);
    }
    for (size_t k = 0; k < count; k++)
        if (members[k].is_missing) return members[k].name;
    return (svx_argument_name){0};
}
