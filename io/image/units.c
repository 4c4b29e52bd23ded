/* Units of length, as people type them and as ImageJ and OME store them. */
#include "io/image/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The micro sign and mu come in UTF-8, in Latin-1, and escaped for Java and for XML. */
static const struct {
    const char *spelling;
    double factor;
} prefixes[] = {{"", 1},          {"c", 1e-2},        {"centi", 1e-2},
                {"m", 1e-3},      {"milli", 1e-3},    {"u", 1e-6},
                {"micro", 1e-6},  {"\xc2\xb5", 1e-6}, {"\xce\xbc", 1e-6},
                {"\xb5", 1e-6},   {"\\u00b5", 1e-6},  {"\\u03bc", 1e-6},
                {"&#181;", 1e-6}, {"&#xb5;", 1e-6},   {"n", 1e-9},
                {"nano", 1e-9},   {"p", 1e-12},       {"pico", 1e-12}},
  others[] = {{"micron", 1e-6},    {"microns", 1e-6},       {"inch", 0.0254},
              {"inches", 0.0254},  {"in", 0.0254},          {"angstrom", 1e-10},
              {"\xc3\x85", 1e-10}, {"\xe2\x84\xab", 1e-10}, {"\\u00c5", 1e-10}};

static bool is_metre(const char *word)
{
    static const char *const spellings[] = {"m", "meter", "meters", "metre", "metres"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        if (strcasecmp(word, spellings[i]) == 0) return true;
    return false;
}

double svx_metres_in(const char *unit)
{
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        size_t length = strlen(prefixes[i].spelling);
        if (strncasecmp(unit, prefixes[i].spelling, length) == 0 && is_metre(unit + length))
            return prefixes[i].factor;
    }
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (strcasecmp(unit, others[i].spelling) == 0) return others[i].factor;
    return 0;
}

double svx_stored_length(double length, double metres)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.7g", length * metres);
    double rounded = strtod(digits, NULL);
    return rounded >= 1e-15 && rounded <= 1e9 ? rounded : 0;
}
