"""Store a problem in an arithmetic, and solve it."""

from collections.abc import Mapping
from functools import partial
from typing import TypeVar

import numpy as np

from lab.arithmetic import FORMATS, Arithmetic, ArithmeticLike, Array, Format, as_arithmetic
from lab.arithmetic.kinds import Numbers
from lab.fitting.fit import Fit
from lab.fitting.outcome import Outcome
from lab.fitting.running import (
    OwnMethod,
    Solver,
    columns_as_batch,
    in_chunks,
    member_by_member,
    one_by_one,
)
from lab.fitting.stored import GivenProblem, StoredProblem
from lab.reference.inputs import checked_rcond
from lab.solvers import METHODS, SQUARE_METHODS, Method
from lab.solvers.iterative import refinement, schemes

Choice = TypeVar("Choice")
MethodLike = str | Method | OwnMethod
REFINED = "refined"  # Björck's scheme, factoring and working in the problem's own arithmetic
METHOD_NAMES = (*METHODS, REFINED)


class Problem:
    """A and b, stored once in an arithmetic. All its fits share one exact solution.

    >>> problem = Problem([[1, 100.1], [1, 101.2], [1, 102.7]], [1, 2, 4], "float32")
    >>> [round(problem.solve(method).digits) for method in ("normal", "mgs")]
    [4, 7]
    """

    def __init__(
        self, A: Numbers | GivenProblem, b: Numbers | None, arithmetic: ArithmeticLike | None = None
    ) -> None:
        self._stored = StoredProblem(A, b, arithmetic)
        self.arithmetic = self._stored.arithmetic

    @property
    def A(self) -> Array:
        """The matrix as stored."""
        return self._stored.A.copy("K")

    @property
    def b(self) -> Array:
        return self._stored.b.copy("K")

    def solve(
        self, method: MethodLike = "svd", rcond: float | None = None, square: bool = False
    ) -> Fit:
        """As `lab.lstsq`; or as `lab.solve`, if `square` is set or the method is only for that."""
        name = method if isinstance(method, str) else getattr(method, "__name__", "custom")
        if isinstance(method, str):
            square, method = square or method in SQUARE_METHODS, self._named(method, square)
        elif not isinstance(method, Method) and not callable(method):
            raise TypeError(f"a method is a name or a function of (A, b), not {method!r}")
        rcond = checked_rcond(rcond, self.arithmetic.u)
        if rcond is not None and not (isinstance(method, Method) and method.finds_rank):
            raise ValueError(f"{name} does not truncate; rcond is for 'svd' and 'pivoted'")
        if square:
            _require_square(self._stored.A, symmetric=method is SQUARE_METHODS["cholesky"])
        if isinstance(method, Method):
            return self._run(name, method, rcond, square)
        stored, solve = self._stored, columns_as_batch(one_by_one(method), repeat=True)
        run = member_by_member(solve, stored.A, stored.b)
        return Fit(Outcome(stored, name, run, needs_full_rank=square), square=square)

    def _named(self, name: str, square: bool) -> Method:
        if name == REFINED:
            return self._refiner(self.arithmetic, None, schemes.Bjorck)
        if method := (METHODS | SQUARE_METHODS).get(name):
            return method
        choices = (*SQUARE_METHODS, *METHOD_NAMES) if square else METHOD_NAMES
        raise ValueError(f"unknown method {name!r}; choose from {', '.join(choices)}")

    def refine(
        self,
        factor: ArithmeticLike,
        residual: ArithmeticLike | None = None,
        scheme: str = "bjorck",
        factorisation: str = "qr",
        steps: int = refinement.STEPS,
        tolerance: float | None = None,
    ) -> Fit:
        """As `lab.refine`."""
        known = _chosen(schemes.FACTORISATIONS, factorisation, "factorisation")
        chosen, square = _chosen(known, scheme, "scheme"), factorisation == "lu"
        if square:
            _require_square(self._stored.A, symmetric=False)
        name = f"{'gmres' if scheme == 'gmres' else 'plain'} LU" if square else scheme
        method = self._refiner(factor, residual, chosen, steps=steps, tolerance=tolerance)
        return self._run(f"{name} refinement", method, None, square)

    def _refiner(
        self,
        factor: ArithmeticLike,
        residual: ArithmeticLike | None,
        scheme: schemes.Scheme,
        steps: int = refinement.STEPS,
        tolerance: float | None = None,
    ) -> Method:
        residual = as_arithmetic(residual or twice_as_precise(self.arithmetic))
        if residual.format.digits < self.arithmetic.format.digits:
            raise ValueError(
                f"residuals in {residual} cannot refine a solution in {self.arithmetic}; "
                "choose a residual format that is at least as precise"
            )
        solve = partial(
            refinement.refine,
            factor=as_arithmetic(factor),
            residual=residual,
            scheme=scheme,
            steps=steps,
            tolerance=tolerance,
        )
        return Method(columns_as_batch(solve, repeat=False), takes_columns=True)

    def _run(self, name: str, method: Method, rcond: float | None, square: bool = False) -> Fit:
        A, b = self._stored.A, self._stored.b
        m, n = A.shape[-2:]
        if m < n and method.needs_full_rank:
            raise ValueError(
                f"{name} needs at least as many rows as columns, but A is {m} by {n}; "
                "method='svd' gives the minimum-norm solution"
            )
        solve: Solver = method.solve if rcond is None else partial(method.solve, rcond=rcond)
        run = in_chunks(solve if method.takes_columns else columns_as_batch(solve, True), A, b)
        return Fit(
            Outcome(self._stored, name, run, square or method.needs_full_rank), rcond, square
        )


def _chosen(choices: Mapping[str, Choice], name: str, kind: str) -> Choice:
    if name not in choices:
        raise ValueError(f"unknown {kind} {name!r}; choose from {', '.join(choices)}")
    return choices[name]


def _require_square(A: Array, symmetric: bool) -> None:
    m, n = A.shape[-2:]
    if m != n:
        raise ValueError(f"A must be square, but it is {m} by {n}; lab.lstsq takes any shape")
    if symmetric:  # A product such as Q D Q^T is symmetric only to within rounding.
        M, tolerance = np.asarray(A.exact(), float), max(16 * A.u, 1e-8)
        with np.errstate(all="ignore"):
            if (abs(M - M.mT) > tolerance * abs(M).max((-2, -1), keepdims=True, initial=0)).any():
                raise ValueError("cholesky needs a symmetric A; method='lu' takes any")


def twice_as_precise(arithmetic: Arithmetic) -> Arithmetic:
    """A format of twice the digits, a named one if possible. Float128 and dec34 stay themselves."""
    format = arithmetic.format
    if format.radix == 10:
        return Arithmetic(f"dec{min(2 * format.precision + 2, 34)}", order=arithmetic.order)
    single, double, quad = (FORMATS[name] for name in ("float32", "float64", "float128"))
    bits = quad.precision if format == quad else 2 * format.precision
    wide_enough = (f for f in (single, double, quad) if f.precision >= bits and f.holds(format))
    wider = next(wide_enough, None) or Format(
        bits, min(format.emin, quad.emin), max(format.emax, quad.emax)
    )
    return Arithmetic(wider, order=arithmetic.order)


def lstsq(
    A: Numbers,
    b: Numbers,
    method: MethodLike = "svd",
    arithmetic: ArithmeticLike | None = None,
    rcond: float | None = None,
) -> Fit:
    """Minimise |A x - b| with every operation rounded, and measure the answer.

    A is (..., m, n) and b is (..., m), or (..., m, k) for k right-hand sides. The arithmetic
    is by default A's own, or float64. `method` is a name in `lab.solvers.METHODS`, or your own
    function of (A, b). The methods that find a rank drop what is under `rcond` times the largest
    singular value or pivot.

    >>> fit = lstsq([[1, 1], [1, 2], [1, 3]], [1, 2, 2], "mgs", "dec4")
    >>> print(fit.x, fit.status, round(fit.digits, 1))
    [0.6669 0.5001] ok 3.5
    """
    return Problem(A, b, arithmetic).solve(method, rcond)


def solve(
    A: Numbers, b: Numbers, method: MethodLike = "lu", arithmetic: ArithmeticLike | None = None
) -> Fit:
    """Solve the square system A x = b with every operation rounded, and measure the answer.

    The method is "lu", "lu_nopivot", "lu_complete", "cholesky", or any that `lstsq` takes.

    >>> A, b = [[0.003, 59.14], [5.291, -6.130]], [59.17, 46.78]
    >>> print(solve(A, b, "lu_nopivot", "dec4").x, solve(A, b, "lu", "dec4").x)
    [-10.00 1.001] [10.00 1]
    """
    return Problem(A, b, arithmetic).solve(method, square=True)


def refine(
    A: Numbers,
    b: Numbers,
    factor: ArithmeticLike = "float16",
    work: ArithmeticLike = "float32",
    residual: ArithmeticLike | None = None,
    scheme: str = "bjorck",
    factorisation: str = "qr",
    steps: int = refinement.STEPS,
    tolerance: float | None = None,
) -> Fit:
    """Factor A in one arithmetic, and refine the solution in another, in which A is stored.

    Residuals have by default twice the digits of `work`: float64 for float32. The scheme is
    "plain", "bjorck" or "gmres", and the factorisation "qr" or, for a square A, "lu". It takes at
    most `steps` steps, which `history` holds, and stops early at a relative error of `tolerance`.
    """
    return Problem(A, b, work).refine(factor, residual, scheme, factorisation, steps, tolerance)
