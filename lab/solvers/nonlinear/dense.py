"""Levenberg-Marquardt for a user's functions, with any least-squares method for its steps."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lab.arithmetic import Array, array
from lab.arithmetic.kinds import Numbers
from lab.solvers.batches import norm, vecmat
from lab.solvers.direct.reflections import householder
from lab.solvers.nonlinear.marquardt import minimise
from lab.solvers.scaling import exponent, scaled
from lab.solvers.solution import Solution

if TYPE_CHECKING:
    from lab.solvers import Method

LinearSolver = Callable[[Array, Array], Solution | Numbers]


class Dense(NamedTuple):
    """A Jacobian held as one matrix."""

    J: Array
    solve: LinearSolver

    def lengths(self) -> Array:
        return norm(self.J, axis=0)

    def times(self, h: Array) -> Array:
        return self.J @ h

    def project(self, r: Array) -> Array:
        return vecmat(r, self.J)

    def step(self, r: Array, d: Array) -> Array:
        A, b = np.concatenate([self.J, np.diag(d)]), np.concatenate([-r, np.zeros_like(d)])
        shift = exponent(A, 0)[0]  # Exact scaling keeps the units of x from troubling a method.
        answer = self.solve(scaled(A, -shift), b)
        y = array(answer.x if hasattr(answer, "x") else answer, r.arithmetic)
        if y.shape != d.shape:
            raise ValueError(f"the method must return a vector of {len(d)} numbers, not {y.shape}")
        return scaled(y, -shift)

    def stable(self) -> "Dense":
        return self._replace(solve=householder)


def levenberg_marquardt(
    residual: Callable[[Array], Numbers],
    jacobian: Callable[[Array], Numbers],
    x0: Numbers,
    method: "str | Method | LinearSolver" = "householder",
    steps: int = 1000,
) -> Solution:
    """Minimise |residual(x)| from x0, in the arithmetic of x0, with at most `steps` linear solves.

    `residual` gives m numbers, and `jacobian` their m by n derivatives. Each step solves a
    least-squares problem of m + n rows by `method`: a name in `METHODS`, or a function of (A, b).
    An inaccurate step costs only time, as long as it lowers the residual.

    >>> found = levenberg_marquardt(lambda x: x * x - 2, lambda x: [2 * x], array([1], "dec4"))
    >>> print(found.x, found.converged)
    [1.414] True
    """
    solve, start = _linear_solver(method), array(x0)
    if start.ndim != 1 or not start.size:
        raise ValueError(f"x0 must be a vector of one or more numbers, not of shape {start.shape}")
    rows = None

    def evaluate(function: Callable[[Array], Numbers], name: str, x: Array) -> Array:
        if (values := function(x.copy())) is None:
            raise ValueError(f"the {name} function returned nothing")
        return array(values, x.arithmetic)

    def checked_residual(x: Array) -> Array:
        nonlocal rows
        r = evaluate(residual, "residual", x)
        rows = rows or r.size
        if r.shape != (rows,) or not rows:
            raise ValueError(
                f"the residual must be a vector of {rows or 'some'} numbers, not of shape {r.shape}"
            )
        return r

    def linearise(x: Array) -> Dense:
        J = evaluate(jacobian, "Jacobian", x)
        if J.shape != (rows, len(x)):
            raise ValueError(
                f"the Jacobian must have shape {(rows, len(x))}, a row for each residual and a "
                f"column for each unknown, not {J.shape}"
            )
        return Dense(J, solve)

    return minimise(checked_residual, linearise, start, steps)


def _linear_solver(method: "str | Method | LinearSolver") -> LinearSolver:
    from lab.solvers import METHODS, Method  # That package imports this file first.

    found = METHODS.get(method) if isinstance(method, str) else method
    if isinstance(found, Method):
        return found.solve
    if not callable(found):
        raise ValueError(f"unknown method {method!r}; give a function, or {', '.join(METHODS)}")
    return found
