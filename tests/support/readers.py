"""Reads Sparvox's field files with the libraries that viewers and users have."""

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOHDF import vtkHDFReader

VTK_VOXEL = 11


def read_cells(path, spacing=(1, 1, 1)):
    """Each cell's (z, y, x), the cell arrays by name, and the number of points."""
    reader = vtkHDFReader()
    reader.SetFileName(str(path))
    reader.Update()
    whole = reader.GetOutputDataObject(0)
    parts = [whole]
    if whole.IsA("vtkPartitionedDataSet"):
        parts = [whole.GetPartition(i) for i in range(whole.GetNumberOfPartitions())]
    places, arrays, points = [np.empty((0, 3), int)], {}, 0
    for part in filter(lambda part: part.GetNumberOfCells() > 0, parts):
        assert part.IsHomogeneous() and part.GetCellType(0) == VTK_VOXEL
        cells, data = part.GetCells(), part.GetCellData()
        assert (np.diff(vtk_to_numpy(cells.GetOffsetsArray())) == 8).all()
        corners = vtk_to_numpy(part.GetPoints().GetData())[:, ::-1] / spacing
        corners = corners[vtk_to_numpy(cells.GetConnectivityArray()).reshape(-1, 8)]
        lowest = np.rint(corners[:, 0]).astype(int)
        assert np.abs(corners - lowest[:, None] - list(np.ndindex(2, 2, 2))).max() < 1e-9
        places.append(lowest)
        points += part.GetNumberOfPoints()
        for i in range(data.GetNumberOfArrays()):
            arrays.setdefault(data.GetArrayName(i), []).append(vtk_to_numpy(data.GetArray(i)))
    return np.concatenate(places), {k: np.concatenate(v) for k, v in arrays.items()}, points
