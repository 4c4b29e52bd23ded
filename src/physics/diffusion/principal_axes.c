/* Jacobi's method: rotations that each clear one entry off the diagonal. */
#include <math.h>
#include <string.h>

#include "src/physics/diffusion/diffusion.h"

/* They converge quadratically, so this is far more than doubles need. */
enum { ROTATIONS = 30 };

static void rotate(double *one, double *other, double angle)
{
    double turned = cos(angle) * *one - sin(angle) * *other;
    *other = sin(angle) * *one + cos(angle) * *other;
    *one = turned;
}

void svx_find_principal_axes(double tensor[3][3], double values[3], double axes[3][3])
{
    double rest[3][3], found[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    memcpy(rest, tensor, sizeof rest);
    for (int turn = 0; turn < ROTATIONS; turn++) {
        int p = turn % 3, q = (turn + 1) % 3;
        if (rest[p][q] == 0) continue;
        double angle = atan(2 * rest[p][q] / (rest[q][q] - rest[p][p])) / 2;
        for (int k = 0; k < 3; k++) rotate(&rest[k][p], &rest[k][q], angle);
        for (int k = 0; k < 3; k++) rotate(&rest[p][k], &rest[q][k], angle);
        for (int k = 0; k < 3; k++) rotate(&found[p][k], &found[q][k], angle);
        rest[p][q] = rest[q][p] = 0;
    }
    for (int row = 0; row < 3; row++) {
        int place = 0, largest = 0;
        for (int k = 0; k < 3; k++) {
            place += rest[k][k] > rest[row][row] || (rest[k][k] == rest[row][row] && k < row);
            largest = fabs(found[row][k]) > fabs(found[row][largest]) ? k : largest;
        }
        values[place] = rest[row][row];
        for (int k = 0; k < 3; k++)
            axes[place][k] = found[row][largest] > 0 ? found[row][k] : 0 - found[row][k];
    }
}
