"""Store a problem in an arithmetic, and solve it."""

from functools import partial

from lab.arithmetic import FORMATS, Arithmetic, ArithmeticLike, Array, as_arithmetic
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
from lab.solvers import METHODS, Method
from lab.solvers.iterative import refinement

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

    def solve(self, method: MethodLike = "svd", rcond: float | None = None) -> Fit:
        """As `lab.lstsq`."""
        name = method if isinstance(method, str) else getattr(method, "__name__", "custom")
        if method == REFINED:
            method = self._refiner(self.arithmetic, None, "bjorck")
        elif isinstance(method, str):
            if method not in METHODS:
                raise ValueError(
                    f"unknown method {method!r}; choose from {', '.join(METHOD_NAMES)}"
                )
            method = METHODS[method]
        elif not isinstance(method, Method) and not callable(method):
            raise TypeError(f"a method is a name or a function of (A, b), not {method!r}")
        rcond = checked_rcond(rcond, self.arithmetic.u)
        if rcond is not None and not (isinstance(method, Method) and method.finds_rank):
            raise ValueError(f"{name} does not truncate; rcond is for 'svd' and 'pivoted'")
        if isinstance(method, Method):
            return self._run(name, method, rcond)
        stored, solve = self._stored, columns_as_batch(one_by_one(method), repeat=True)
        return Fit(Outcome(stored, name, member_by_member(solve, stored.A, stored.b), False))

    def refine(
        self, factor: ArithmeticLike, residual: ArithmeticLike | None = None, scheme: str = "bjorck"
    ) -> Fit:
        """As `lab.refine`."""
        return self._run(f"{scheme} refinement", self._refiner(factor, residual, scheme), None)

    def _refiner(
        self, factor: ArithmeticLike, residual: ArithmeticLike | None, scheme: str
    ) -> Method:
        if scheme not in refinement.SCHEMES:
            raise ValueError(
                f"unknown scheme {scheme!r}; choose from {', '.join(refinement.SCHEMES)}"
            )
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
            scheme=refinement.SCHEMES[scheme],
        )
        return Method(columns_as_batch(solve, repeat=False), takes_columns=True)

    def _run(self, name: str, method: Method, rcond: float | None) -> Fit:
        A, b = self._stored.A, self._stored.b
        m, n = A.shape[-2:]
        if m < n and method.needs_full_rank:
            raise ValueError(
                f"{name} needs at least as many rows as columns, but A is {m} by {n}; "
                "method='svd' gives the minimum-norm solution"
            )
        solve: Solver = method.solve if rcond is None else partial(method.solve, rcond=rcond)
        run = in_chunks(solve if method.takes_columns else columns_as_batch(solve, True), A, b)
        return Fit(Outcome(self._stored, name, run, method.needs_full_rank), rcond)


def twice_as_precise(arithmetic: Arithmetic) -> Arithmetic:
    """The narrowest named format that holds twice the digits, or else the widest there is."""
    format = arithmetic.format
    if format.radix == 10:
        name = f"dec{min(2 * format.precision + 2, 34)}"
    else:
        wide_enough = (
            name
            for name in ("float32", "float64")
            if FORMATS[name].precision >= 2 * format.precision and FORMATS[name].holds(format)
        )
        name = next(wide_enough, "float128")
    return as_arithmetic(name).replace(order=arithmetic.order)


def lstsq(
    A: Numbers,
    b: Numbers,
    method: MethodLike = "svd",
    arithmetic: ArithmeticLike | None = None,
    rcond: float | None = None,
) -> Fit:
    """Minimise |A x - b| with every operation rounded, and measure the answer.

    A is (..., m, n) and b is (..., m), or (..., m, k) for k right-hand sides. The arithmetic
    is by default A's own, or float64.

    >>> fit = lstsq([[1, 1], [1, 2], [1, 3]], [1, 2, 2], "mgs", "dec4")
    >>> print(fit.x, fit.status, round(fit.digits, 1))
    [0.6669 0.5001] ok 3.5
    """
    return Problem(A, b, arithmetic).solve(method, rcond)


def refine(
    A: Numbers,
    b: Numbers,
    factor: ArithmeticLike = "float16",
    work: ArithmeticLike = "float32",
    residual: ArithmeticLike | None = None,
    scheme: str = "bjorck",
) -> Fit:
    """Factor A in one arithmetic, and refine the solution in another, in which A is stored.

    Residuals have by default twice the digits of `work`: float64 for float32. The scheme is
    "plain", "bjorck" or "gmres", and `history` holds each step.
    """
    return Problem(A, b, work).refine(factor, residual, scheme)
