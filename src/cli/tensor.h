#ifndef SVX_CLI_TENSOR_H
#define SVX_CLI_TENSOR_H

#include "src/cli/study.h"

/* The whole of tortuosity --periodic, once its options are parsed. */
void cli_diffusion_tensor(cli_study *study);

#endif
