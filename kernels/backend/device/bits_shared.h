/* Items of 1, 4 or 8 `bytes`, whatever their type, carried as the low bits of a 64-bit word. */
#ifndef SVX_KERNELS_BACKEND_DEVICE_BITS_SHARED_H
#define SVX_KERNELS_BACKEND_DEVICE_BITS_SHARED_H

#include <sparvox/detail/portable.h>

SVX_FN uint64_t svx_bits_load(size_t bytes, const void *items, size_t at)
{
    if (bytes == 8) return ((const uint64_t *)items)[at];
    return bytes == 4 ? ((const uint32_t *)items)[at] : ((const uint8_t *)items)[at];
}

SVX_FN void svx_bits_store(size_t bytes, void *items, size_t at, uint64_t bits)
{
    if (bytes == 8)
        ((uint64_t *)items)[at] = bits;
    else if (bytes == 4)
        ((uint32_t *)items)[at] = (uint32_t)bits;
    else
        ((uint8_t *)items)[at] = (uint8_t)bits;
}

#endif
