"""Solvers and factorisations, in NumPy notation with the batch axes leading."""

from collections.abc import Callable
from typing import NamedTuple

from lab.solvers.direct.elimination import (
    by_cholesky,
    complete_pivoting,
    lu,
    lu_complete,
    lu_decomposition,
    lu_nopivot,
    no_pivoting,
    partial_pivoting,
)
from lab.solvers.direct.explicit_inverse import inverse, invert
from lab.solvers.direct.gram_schmidt import (
    cgs,
    cgs2,
    classical_gram_schmidt,
    gram_schmidt_twice,
    mgs,
    mgs_qtb,
    modified_gram_schmidt,
)
from lab.solvers.direct.line import centred_sums, school_sums
from lab.solvers.direct.normal_equations import cholesky, gram, normal
from lab.solvers.direct.reflections import householder, householder_qr
from lab.solvers.direct.regularisation import ridge
from lab.solvers.direct.rotations import givens, givens_qr
from lab.solvers.direct.streaming import stream_normal, stream_qr
from lab.solvers.iterative.krylov import cgls, cgls_steps, lsqr, lsqr_steps
from lab.solvers.learning.descent import (
    constant,
    descend,
    exponential,
    gd,
    gd_steps,
    mean_gradient,
    mini_batches,
    robbins_monro,
    with_master_weights,
)
from lab.solvers.learning.features import centre, polynomial_features, standardise, with_ones
from lab.solvers.learning.losses import (
    absolute_loss,
    grid_search,
    huber_loss,
    huber_regression,
    squared_loss,
)
from lab.solvers.nonlinear.bundle import Bundle
from lab.solvers.nonlinear.dense import levenberg_marquardt
from lab.solvers.rank.eigenvalues import jacobi_eigen
from lab.solvers.rank.jacobi import jacobi_svd
from lab.solvers.rank.pivoting import pivoted_qr
from lab.solvers.rank.singular_values import pseudoinverse, svd
from lab.solvers.rank.truncated_qr import pivoted
from lab.solvers.solution import Solution
from lab.solvers.sparse.orders import helmert_blocking, sparse_cholesky
from lab.solvers.triangular import back_substitute, forward_substitute


class Method(NamedTuple):
    """A least-squares solver that takes lab arrays (A, b) and gives a `Solution`.

    `lab.lstsq` takes one as its method, and runs it without emulation.
    """

    solve: Callable[..., Solution]
    finds_rank: bool = False  # It takes `rcond`.
    iterative: bool = False
    takes_columns: bool = False  # Several right-hand sides share its factorisation.

    @property
    def needs_full_rank(self) -> bool:
        return not (self.finds_rank or self.iterative)


METHODS = {  # each `Method` that `lab.lstsq` knows, by name
    "normal": Method(normal, takes_columns=True),
    "inverse": Method(inverse, takes_columns=True),
    "cgs": Method(cgs, takes_columns=True),
    "cgs2": Method(cgs2, takes_columns=True),
    "mgs": Method(mgs, takes_columns=True),
    "mgs_qtb": Method(mgs_qtb, takes_columns=True),
    "householder": Method(householder, takes_columns=True),
    "givens": Method(givens, takes_columns=True),
    "pivoted": Method(pivoted, finds_rank=True, takes_columns=True),
    "svd": Method(svd, finds_rank=True, takes_columns=True),
    "cgls": Method(cgls, iterative=True),
    "lsqr": Method(lsqr, iterative=True),
    "gd": Method(gd, iterative=True),
}
SQUARE_METHODS = {  # those that only `lab.solve` knows
    "lu": Method(lu, takes_columns=True),
    "lu_nopivot": Method(lu_nopivot, takes_columns=True),
    "lu_complete": Method(lu_complete, takes_columns=True),
    "cholesky": Method(by_cholesky, takes_columns=True),
}
# The names in `METHODS` that are not iterative.
DIRECT = tuple(name for name, method in METHODS.items() if not method.iterative)

__all__ = [
    "DIRECT",
    "METHODS",
    "SQUARE_METHODS",
    "Bundle",
    "Method",
    "Solution",
    "absolute_loss",
    "back_substitute",
    "centre",
    "centred_sums",
    "cgls_steps",
    "cholesky",
    "classical_gram_schmidt",
    "complete_pivoting",
    "constant",
    "descend",
    "exponential",
    "forward_substitute",
    "gd_steps",
    "givens_qr",
    "gram",
    "gram_schmidt_twice",
    "grid_search",
    "helmert_blocking",
    "householder_qr",
    "huber_loss",
    "huber_regression",
    "invert",
    "jacobi_eigen",
    "jacobi_svd",
    "levenberg_marquardt",
    "lsqr_steps",
    "lu_decomposition",
    "mean_gradient",
    "mini_batches",
    "modified_gram_schmidt",
    "no_pivoting",
    "partial_pivoting",
    "pivoted_qr",
    "polynomial_features",
    "pseudoinverse",
    "ridge",
    "robbins_monro",
    "school_sums",
    "sparse_cholesky",
    "squared_loss",
    "standardise",
    "stream_normal",
    "stream_qr",
    "with_master_weights",
    "with_ones",
]  # fmt: skip
