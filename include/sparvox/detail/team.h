/* The lanes of a warp that happen to do the same job at the same time. On the CPU a team is one
 * thread. Not part of the API. */
#ifndef SVX_DETAIL_TEAM_H
#define SVX_DETAIL_TEAM_H

#include <sparvox/detail/portable.h>

typedef struct svx_team {
    uint32_t lanes, lane; /* a bit for each member, and this one's number */
    uint32_t size, rank;
} svx_team;

/* Every member must then make the same calls below, in the same order. */
SVX_FN svx_team svx_team_working_on(const void *object)
{
    svx_team team = {1, 0, 1, 0};
#ifdef __CUDA_ARCH__
    team.lanes = __match_any_sync(__activemask(), (unsigned long long)object);
    asm("mov.u32 %0, %%laneid;" : "=r"(team.lane));
    team.size = svx_popcount(team.lanes);
    team.rank = svx_popcount(team.lanes & ((1U << team.lane) - 1));
#endif
    (void)object;
    return team;
}

/* A bit for each lane in which `condition` holds. */
SVX_FN uint32_t svx_team_vote(svx_team team, bool condition)
{
#ifdef __CUDA_ARCH__
    return __ballot_sync(team.lanes, condition);
#else
    return condition ? team.lanes : 0;
#endif
}

/* The `value` of the lowest of `lanes`. */
SVX_FN uint32_t svx_team_share(svx_team team, uint32_t lanes, uint32_t value)
{
#ifdef __CUDA_ARCH__
    return __shfl_sync(team.lanes, value, svx_lowest_bit(lanes));
#else
    (void)team, (void)lanes;
    return value;
#endif
}

#endif
