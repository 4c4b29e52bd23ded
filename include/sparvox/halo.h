/* sparvox/halo.h: exchanging a field's ghosts by hand, for code that works on svx_field_view.
 * Kernels of sparvox/kernel.h need none of this.
 *
 * All calls are collective. Several fields may travel at once. Between the two halves of an
 * exchange, leave the field's ghosts alone and the grid as it is. Work that touches the values must
 * be on svx_context_stream. */
#ifndef SVX_HALO_H
#define SVX_HALO_H

#include <sparvox/field.h>

SVX_BEGIN_DECLS

/** Sends the values that other ranks have ghosts of, as they are now. */
SVX_API svx_status svx_halo_fill_begin(svx_field_view view);
/** Stores the values that arrive in the ghosts. */
SVX_API svx_status svx_halo_fill_end(svx_field_view view);

/** Sends the ghosts' values to their owners. */
SVX_API svx_status svx_halo_reduce_begin(svx_field_view view);
/** Combines the values that arrive with the owned ones, rank after rank, by SVX_SUM, SVX_MIN,
 *  SVX_MAX or, for integers, SVX_OR. */
SVX_API svx_status svx_halo_reduce_end(svx_field_view view, svx_operator op);

SVX_END_DECLS
#endif
