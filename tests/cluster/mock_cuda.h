/* Stands in for the CUDA runtime on a node of four GPUs. It runs no kernels, but knows each
 * thread's current GPU, and counts the calls that are made with the wrong one. */
#ifndef SVX_TESTS_MOCK_CUDA_H
#define SVX_TESTS_MOCK_CUDA_H

#include <sparvox/core.h>

SVX_BEGIN_DECLS

enum { MOCK_GPUS = 4, MOCK_NO_GPU = -1 };

typedef struct mock_process {
    int devices, visible[MOCK_GPUS]; /* the GPU behind each of the process's device numbers */
    unsigned touched;                /* a bit for each GPU on which it holds memory */
    int launches, misplaced_calls;
} mock_process;

extern mock_process mock;
extern __thread int mock_current; /* a GPU, not a device number */

SVX_END_DECLS
#endif
