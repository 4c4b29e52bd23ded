/* sparvox/sparvox.h: the whole C API, apart from sparvox/mpi.h. */
#ifndef SVX_SPARVOX_H
#define SVX_SPARVOX_H

#include <sparvox/checkpoint.h>
#include <sparvox/checkpointer.h>
#include <sparvox/core.h>
#include <sparvox/diffusion.h>
#include <sparvox/face_field.h>
#include <sparvox/field.h>
#include <sparvox/grid.h>
#include <sparvox/halo.h>
#include <sparvox/hash_map.h>
#include <sparvox/hash_map_view.h>
#include <sparvox/image.h>
#include <sparvox/job.h>
#include <sparvox/kernel.h>
#include <sparvox/local_matrix.h>
#include <sparvox/match_counter.h>
#include <sparvox/match_view.h>
#include <sparvox/matrix.h>
#include <sparvox/matrix_market.h>
#include <sparvox/output.h>
#include <sparvox/permeability.h>
#include <sparvox/poisson.h>
#include <sparvox/profile.h>
#include <sparvox/property.h>
#include <sparvox/sample.h>
#include <sparvox/scan.h>
#include <sparvox/segments.h>
#include <sparvox/solve.h>
#include <sparvox/sparse_vector.h>
#include <sparvox/sparse_vector_view.h>
#include <sparvox/steps.h>
#include <sparvox/timings.h>
#include <sparvox/topology.h>
#include <sparvox/transient.h>
#include <sparvox/types.h>
#include <sparvox/vector.h>
#include <sparvox/version.h>

#endif
