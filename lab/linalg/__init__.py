"""NumPy's and SciPy's linear algebra, run by the lab's own solvers in the array's arithmetic.

Plain arrays are taken as float64, unless another argument is a lab array.
"""

import numpy as np
from numpy.linalg import LinAlgError

from lab.extensions import Table
from lab.linalg.factorisations import cholesky, eigh, eigvalsh, qr, svd, svdvals
from lab.linalg.least_squares import cond, lstsq, matrix_rank, norm, pinv, polyfit
from lab.linalg.square import det, inv, matrix_power, slogdet, solve
from lab.linalg.triangles import cho_factor, cho_solve, lu, lu_factor, lu_solve, solve_triangular

__all__ = [
    "LinAlgError", "cho_factor", "cho_solve", "cholesky", "cond", "det", "eigh", "eigvalsh", "inv",
    "lstsq", "lu", "lu_factor", "lu_solve", "matrix_power", "matrix_rank", "norm", "pinv",
    "polyfit", "qr", "slogdet", "solve", "solve_triangular", "svd", "svdvals",
]  # fmt: skip

# What NumPy's own functions run when they are given lab arrays.
NUMPY: Table = {
    np.polyfit: polyfit,
    **{
        getattr(np.linalg, ours.__name__): ours
        for ours in (
            *(cholesky, cond, det, eigh, eigvalsh, inv, lstsq, matrix_power, matrix_rank, pinv),
            *(qr, slogdet, solve, svd, svdvals),
        )
    },
}
