"""x → the variance of its entries, with the divisor n or n − 1."""

import statistics
from collections.abc import Iterator
from fractions import Fraction

from numpy.random import Generator

from lab.analysis.grading.answers import Errors, Misshapen, numbers
from lab.analysis.grading.families import EASY, GROWING, SHIFTED, Case, ladder
from lab.arithmetic import Array
from lab.arithmetic.kinds import Floats
from lab.reference.digits import error, root

ARGUMENTS = ("x",)
MEASURE = "scaled error"


def sample(rng: Generator, n: int, kappa: float) -> tuple[Floats]:
    """Numbers whose mean is κ times their standard deviation."""
    x = rng.standard_normal(n)
    return (rng.uniform(1.5, 3) * ((x - x.mean()) / x.std() + kappa),)


def cases(rng: Generator, u: float) -> Iterator[Case]:
    for n in 3, 4, 7, 10, 16:
        yield Case(EASY, sample(rng, n, rng.uniform(-1, 1)))
    for kappa in ladder(u):
        yield Case(GROWING, sample(rng, 12, kappa))
        for n, sign in (3, 1), (5, -1):
            yield Case(SHIFTED, sample(rng, n, sign * kappa))


def _fractions(x: Array) -> list[Fraction]:
    return [Fraction(*map(int, each.as_integer_ratio())) for each in x.exact()]


def condition(x: Array) -> float:
    """Chan and Lewis's: ‖x‖ / ‖x − mean‖."""
    exact = _fractions(x)
    return root(sum(each * each for each in exact) / (len(x) * statistics.pvariance(exact)))


def measure(answer: object, x: Array) -> Errors:
    """The error over κ, by the divisor that suits the answer better."""
    found = numbers(answer, x)
    if found is None or found.size != 1:
        raise Misshapen(answer, "one number")
    either = statistics.pvariance, statistics.variance
    forward = min(error(found, variance(_fractions(x))) for variance in either)
    return Errors(forward, forward / condition(x))
