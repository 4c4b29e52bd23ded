/* The inside of a match counter. */
#ifndef SVX_CONTAINERS_MATCH_COUNTER_H
#define SVX_CONTAINERS_MATCH_COUNTER_H

#include <sparvox/match_counter.h>

#include "core/context.h"

struct svx_match_counter {
    svx_arena memory;
    size_t objects;
    svx_match_view index;
};

#define SVX_NO_MATCH ((svx_match){-1, 0})

#endif
