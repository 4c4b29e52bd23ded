/* Work on whole fields, whatever their type. */
#ifndef SVX_KERNELS_FIELD_KERNELS_H
#define SVX_KERNELS_FIELD_KERNELS_H

#include "kernels/field/value_shared.h"
#include "kernels/launch/launch.h"

SVX_MAP(fill_values, svx_type type; double value; void *values;)
{
    svx_value_store(a.type, a.values, i, a.value);
}

#endif
