/* The list of properties. */
#include <string.h>

#include "src/physics/property.h"

extern const svx_property svx_measure_property, svx_intrude_property, svx_electrode_property;

const svx_property *svx_property_at(size_t index)
{
    static const svx_property *const all[] = {&svx_tortuosity_property, &svx_permeability_property,
                                              &svx_measure_property, &svx_intrude_property,
                                              &svx_electrode_property};
    return index < sizeof all / sizeof(const svx_property *) ? all[index] : NULL;
}

const svx_property *svx_property_find(const char *name)
{
    size_t index = 0;
    while (svx_property_at(index) && strcmp(svx_property_at(index)->name, name) != 0) index++;
    return svx_property_at(index);
}
