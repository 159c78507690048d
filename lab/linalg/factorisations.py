"""NumPy's QR, Cholesky, singular value and symmetric eigenvalue decompositions."""

import math
from typing import Literal, NamedTuple, overload

import numpy as np
from numpy.linalg import LinAlgError

from lab import solvers
from lab.arithmetic import Array
from lab.arithmetic.kinds import Integers, Numbers
from lab.linalg.operands import from_upper, in_range, matrix
from lab.solvers.batches import diagonal
from lab.solvers.direct.reflections import form_q, triangularise
from lab.solvers.rank.jacobi import SVD
from lab.solvers.scaling import exponent, scaled


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


@overload
def qr(a: Numbers, mode: Literal["reduced", "complete"] = ...) -> QRResult: ...
@overload
def qr(a: Numbers, mode: Literal["r"]) -> Array: ...
def qr(a: Numbers, mode: str = "reduced") -> QRResult | Array:
    """Factor a as Q R by Householder reflections, with LAPACK's signs."""
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"mode must be 'reduced', 'complete' or 'r', not {mode!r}")
    A = matrix(a)
    *batch, m, n = A.shape
    reflectors, top = triangularise(A, min(m, n))
    R = np.zeros_like(A, shape=(*batch, m if mode == "complete" else min(m, n), n), order="C")
    R[..., : min(m, n), :] = top
    # LAPACK leaves a column alone if it is already clear, where a reflection changes its sign.
    flipped = np.zeros(R.shape[:-1], bool)
    for k, (v, tau) in enumerate(reflectors):
        flipped[..., k] = (tau != 0) & (v[..., 1:] == 0).all(-1)
    R = np.triu(np.where(flipped[..., None], -R, R))
    if mode == "r":
        return R
    Q = form_q(reflectors, R, m, R.shape[-2])
    return QRResult(np.where(flipped[..., None, :], -Q, Q).copy(), R)


def cholesky(a: Numbers, /, *, upper: bool = False) -> Array:
    """The lower triangular L with a = L L^T, or else its transpose. It reads that triangle."""
    A = matrix(a, square=True)
    R = solvers.cholesky(A if upper else A.mT)
    if not (diagonal(R) > 0).all():
        raise LinAlgError("Matrix is not positive definite")
    return (R if upper else R.mT).copy()


def require_converged(factors: SVD) -> SVD:
    if not factors.converged.all() or not np.isfinite(factors.s).all():
        raise LinAlgError("SVD did not converge")
    return factors


def shifted_svd(A: Array) -> tuple[SVD, Integers]:
    """The SVD of A with an exponent taken out, and that exponent, which has a last axis of 1.

    A large A is scaled down no further than its norm needs, or its small entries would underflow.
    """
    (m, n), format = A.shape[-2:], A.arithmetic.format
    highest = format.emax - 1 - math.ceil(math.log(max(m * n, 1), format.radix) / 2)
    size = exponent(A, (-2, -1))
    shift = size - np.minimum(np.maximum(size, 0), max(highest, format.emin))
    with in_range(A, "the SVD"):
        factors = solvers.jacobi_svd(scaled(A, -shift))
    return require_converged(factors), shift[..., 0]


def svdvals(x: Numbers, /) -> Array:
    """The singular values, from the largest to the smallest."""
    factors, shift = shifted_svd(matrix(x))
    return scaled(factors.s, shift).copy()


def svd(
    a: Numbers, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Array:
    """The singular value decomposition a = U diag(S) Vh, by one-sided Jacobi rotations."""
    A = from_upper(matrix(a, square=True).mT) if hermitian else matrix(a)
    if not compute_uv:
        return svdvals(A)
    (U, s, V, _), shift = shifted_svd(A)
    U, V = (_completed(Q, Q.shape[-2 if full_matrices else -1]) for Q in (U, V))
    return SVDResult(U.copy(), scaled(s, shift).copy(), V.mT.copy())


def _completed(Q: Array, columns: int) -> Array:
    """Orthonormal columns in place of Q's zero ones, which come last, and up to that many."""
    n = Q.shape[-1]
    present = (Q != 0).any(-2, keepdims=True)
    if columns == n and present.all():
        return Q
    basis = qr(Q, "complete").Q[..., :columns]
    basis[..., :n] = np.where(present, Q, basis[..., :n])
    return basis


def eigh(a: Numbers, UPLO: str = "L") -> EighResult:
    """The eigenvalues and eigenvectors of a symmetric matrix, by Jacobi's rotations.

    It reads only a's lower triangle, or its upper one.
    """
    if UPLO.upper() not in ("L", "U"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {UPLO!r}")
    A = matrix(a, square=True)
    values, V, converged = solvers.jacobi_eigen(from_upper(A if UPLO.upper() == "U" else A.mT))
    if not converged.all() or np.isnan(values).any():
        raise LinAlgError("Eigenvalues did not converge")
    return EighResult(values.copy(), V.copy())


def eigvalsh(a: Numbers, UPLO: str = "L") -> Array:
    """The eigenvalues of a symmetric matrix, in ascending order."""
    return eigh(a, UPLO).eigenvalues
