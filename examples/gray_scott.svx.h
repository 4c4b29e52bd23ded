#include <sparvox/kernel.h>

/* Food everywhere, and a few cubes of the feeder. */
SVX_KERNEL(sow, SVX_SELF, SVX_OUT(food, feeder))
{
    svx_point at = svx_where(v);
    bool is_seed = at.z % 24 < 7 && at.y % 28 < 7 && at.x % 20 < 7;
    svx_put(v, a.food, is_seed ? 0.5 : 1);
    svx_put(v, a.feeder, is_seed ? 0.25 : 0);
}

/* An absent voxel reads as 0. Leaving it out of `open` as well lets nothing flow into the solid. */
SVX_KERNEL(react, SVX_STAR, SVX_IN(food, feeder), SVX_OUT(next_food, next_feeder),
           SVX_PARAMS(double feed, kill))
{
    double open = 0, food_around = 0, feeder_around = 0;
    SVX_UNROLL for (int d = -1; d <= 1; d += 2)
    {
        open += svx_has(v, d, 0, 0) + svx_has(v, 0, d, 0) + svx_has(v, 0, 0, d);
        food_around +=
            svx_at(v, a.food, d, 0, 0) + svx_at(v, a.food, 0, d, 0) + svx_at(v, a.food, 0, 0, d);
        feeder_around += svx_at(v, a.feeder, d, 0, 0) + svx_at(v, a.feeder, 0, d, 0) +
                         svx_at(v, a.feeder, 0, 0, d);
    }
    double food = svx_at(v, a.food, 0, 0, 0), feeder = svx_at(v, a.feeder, 0, 0, 0);
    double eaten = food * feeder * feeder;
    food += 0.14 * (food_around - open * food) - eaten + a.feed * (1 - food);
    feeder += 0.06 * (feeder_around - open * feeder) + eaten - (a.feed + a.kill) * feeder;
    svx_put(v, a.next_food, food);
    svx_put(v, a.next_feeder, feeder);
    svx_sum(v, feeder);
    svx_max(v, feeder);
}
