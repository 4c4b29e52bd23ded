/* Doubles as their bits and back, for code that both back ends share. Not part of the API. */
#ifndef SVX_DETAIL_BITS_H
#define SVX_DETAIL_BITS_H

#include <string.h>

#include <sparvox/detail/portable.h>

SVX_FN uint64_t svx_bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

SVX_FN double svx_double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
