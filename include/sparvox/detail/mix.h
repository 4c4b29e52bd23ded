/* The hash of integers. Not part of the API, but checksums and generated images depend on it. */
#ifndef SVX_DETAIL_MIX_H
#define SVX_DETAIL_MIX_H

#include <sparvox/detail/portable.h>

/* The finaliser of SplitMix64: a bijection in which every bit stirs every bit of the result. */
SVX_FN uint64_t svx_hash_mix(uint64_t key)
{
    key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9;
    key = (key ^ key >> 27) * 0x94d049bb133111eb;
    return key ^ key >> 31;
}

#endif
