#ifndef SVX_PHYSICS_DIFFUSION_PRINCIPAL_AXES_H
#define SVX_PHYSICS_DIFFUSION_PRINCIPAL_AXES_H

/* The eigenvalues of a symmetric `tensor`, largest first. Each row of `axes` is the unit
 * eigenvector of one, and its largest component is positive. */
void svx_find_principal_axes(double tensor[3][3], double values[3], double axes[3][3]);

#endif
