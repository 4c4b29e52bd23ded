/* Lengths that files store. */
#ifndef SVX_IO_IMAGE_UNITS_H
#define SVX_IO_IMAGE_UNITS_H

/* `length` units of so many `metres`, in metres, less the noise of having been a float. 0 if it is
 * no believable edge of a voxel. */
double svx_stored_length(double length, double metres);

#endif
