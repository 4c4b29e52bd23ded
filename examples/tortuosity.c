/* The tortuosity along z of the voxels that store 0 in an image. Runs alone or under mpirun.
 * Without an argument, it first writes a sample. */
#include <stdio.h>

#include <sparvox/sparvox.h>

/* Every rank gets the same status, so all take the same path through here. */
static svx_status solve(svx_context *ctx, const char *path)
{
    const svx_value_range pores = {0, 0};
    const svx_selection selection = {.phases = 1, .values = &pores};
    const double diffusivity = 1, tolerance = 1e-6;

    svx_image *image = NULL;
    svx_voxels *voxels = NULL;
    svx_grid *grid = NULL;
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_result *result = NULL;
    svx_status status = svx_image_open(ctx, path, NULL, &image);
    if (status == SVX_OK) status = svx_image_select(image, &selection, &voxels);
    if (status == SVX_OK) status = svx_grid_from_voxels(voxels, &grid);
    svx_voxels_destroy(voxels);
    svx_image_close(image);

    if (status == SVX_OK) status = svx_diffusion_create(grid, 1, &diffusivity, &diffusion);
    if (status == SVX_OK) status = svx_diffusion_solve(diffusion, SVX_Z, tolerance, NULL, &result);
    if (status == SVX_OK && svx_context_rank(ctx) == 0)
        printf("porosity %.3f, D_eff %.4f, tortuosity %.3f\n", result->volume_fraction,
               result->d_eff, result->tortuosity);
    svx_diffusion_destroy(diffusion);
    svx_grid_destroy(grid);
    return status;
}

int main(int argc, char **argv)
{
    const char *path = argc > 1 ? argv[1] : "spheres.tif";
    const svx_spheres sample = {.shape = {64, 64, 64}, .porosity = 0.4, .radius = 5, .seed = 1};

    svx_context *ctx = NULL;
    svx_status status = svx_context_create(&ctx);
    if (status == SVX_OK) status = svx_context_use(ctx, SVX_BACKEND_AUTO);
    if (status == SVX_OK && argc < 2) status = svx_spheres_write(ctx, &sample, path);
    if (status == SVX_OK) status = solve(ctx, path);
    if (status != SVX_OK && (!ctx || svx_context_rank(ctx) == 0))
        fprintf(stderr, "%s\n", svx_context_message(ctx));
    svx_context_destroy(ctx);
    return status != SVX_OK;
}
