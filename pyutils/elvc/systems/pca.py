"""Principal component analysis (PCA)."""

import numpy as np
import torch


def compute_principal_axes[Matrix: (np.ndarray, torch.Tensor)](scatter: Matrix, axis_count: int) -> Matrix:
    """Return the leading eigenvectors of a (dim, dim) `scatter` matrix as (dim, axis_count), by ascending eigenvalue.

    `scatter` is decomposed by its own library, because NumPy and torch may give an eigenvector opposite signs.
    """
    if isinstance(scatter, torch.Tensor):
        return torch.linalg.eigh(scatter).eigenvectors[:, -axis_count:]
    return np.linalg.eigh(scatter).eigenvectors[:, -axis_count:]
