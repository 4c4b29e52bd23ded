/* sparvox tortuosity --periodic: the diffusion tensor of an image that repeats along every axis.
 * The result along an axis is that row of the tensor. */
#ifndef SVX_CLI_COMMANDS_TENSOR_H
#define SVX_CLI_COMMANDS_TENSOR_H

#include "cli/batch/study.h"

/* For its cli_property, whose solver is an svx_diffusion. */
extern const cli_column cli_tensor_columns[];
svx_status cli_tensor_solve(void *solver, svx_axis axis, double tolerance, const cli_extras *extras,
                            json_t *result);

/* From the three results of one image: "tensor", "principal_values" and "principal_axes". */
json_t *cli_tensor_of(const json_t *results);
void cli_print_tensor(const cli_study *study, const json_t *results);

#endif
