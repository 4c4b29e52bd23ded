#include <sparvox/kernel.h>

/* Bits 0 to 26 ask for the voxels of the 3 x 3 x 3 box, and bit 27 for this one to go. */
SVX_KERNEL(wish, SVX_SELF, SVX_IN_AS(int32_t, bits))
{
    int32_t bits = svx_at(v, a.bits, 0, 0, 0);
    for (int place = 0; place < 27; place++)
        if (bits >> place & 1) svx_insert(v, place / 9 - 1, place / 3 % 3 - 1, place % 3 - 1);
    if (bits >> 27 & 1) svx_remove(v);
}
