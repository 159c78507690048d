"""What a tape can hold: how to do each operation again, and its derivatives."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeAlias

import gmpy2
import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.engines.elementary import RATIONAL
from lab.arithmetic.engines.interface import Data, Engine
from lab.arithmetic.exact import each
from lab.arithmetic.kinds import Integers

# Floats or MPFR numbers, single or in an array. Python's operators serve them all.
Reals: TypeAlias = Data


def _either(name: str) -> Callable[[Reals], Reals]:
    def function(x: Reals) -> Reals:
        if np.asarray(x).dtype == object:
            return each(getattr(gmpy2, name), x)
        if name == "digamma":
            from scipy.special import digamma  # It is slow to import, and rarely needed.

            return digamma(x)
        return getattr(np, name)(x)

    return function


exp, log, sin, cos, sinh, cosh, digamma = map(
    _either, ("exp", "log", "sin", "cos", "sinh", "cosh", "digamma")
)


def finite(x: Reals) -> Reals:
    """With zeros in place of infinities and NaN."""
    if type(x) is np.ndarray:
        sound = x - x == 0 if x.dtype == object else np.isfinite(x)
        return x if sound.all() else np.where(sound, x, 0)
    return x if x - x == 0 else 0


def norms(x: Reals, starts: Integers | tuple[int] = (0,)) -> Reals:
    """Those of the parts of a vector that begin at `starts`."""
    return np.add.reduceat(x * x, starts) ** 0.5


def signs(size: int) -> Reals:
    """Random sizes near 1, of either sign, and the same each time."""
    draws = np.random.default_rng(size).random(size) * 2 - 1
    return draws + np.copysign(0.5, draws)


def _sign(x: Reals) -> Reals:
    return 1 - 2 * (x < 0)


# The derivatives of a result v with respect to each operand.
SLOPES: dict[str, Callable[..., tuple[Reals, ...]]] = {
    "convert": lambda v, x: (1,),
    "add": lambda v, x, y: (1, 1),
    "subtract": lambda v, x, y: (1, -1),
    "multiply": lambda v, x, y: (y, x),
    "divide": lambda v, x, y: (1 / y, -v / y),
    "share": lambda v, x, y: (1 / y, 0),
    "scale": lambda v, x, n: (finite(v / x), 0),
    "sqrt": lambda v, x: (0.5 / v,),
    "fma": lambda v, x, y, z: (y, x, 1),
    "negative": lambda v, x: (-1,),
    "absolute": lambda v, x: (_sign(x),),
    "copysign": lambda v, x, y: (_sign(x) * _sign(y), 0),
    "remainder": lambda v, x, y: (1, (v - x) / y),
    "fmod": lambda v, x, y: (1, (v - x) / y),
    "power": lambda v, x, y: (y * x ** (y - 1), v * log(x)),
    "cbrt": lambda v, x: (v / (3 * x),),
    "hypot": lambda v, x, y: (x / v, y / v),
    "exp": lambda v, x: (v,),
    "exp2": lambda v, x: (v * math.log(2),),
    "expm1": lambda v, x: (exp(x),),
    "log": lambda v, x: (1 / x,),
    "log2": lambda v, x: (1 / (x * math.log(2)),),
    "log10": lambda v, x: (1 / (x * math.log(10)),),
    "log1p": lambda v, x: (1 / (1 + x),),
    "sin": lambda v, x: (cos(x),),
    "cos": lambda v, x: (-sin(x),),
    "tan": lambda v, x: (1 + v * v,),
    "sinh": lambda v, x: (cosh(x),),
    "cosh": lambda v, x: (sinh(x),),
    "tanh": lambda v, x: (cosh(x) ** -2,),
    "arcsin": lambda v, x: ((1 - x * x) ** -0.5,),
    "arccos": lambda v, x: (-((1 - x * x) ** -0.5),),
    "arctan": lambda v, x: (1 / (1 + x * x),),
    "arctan2": lambda v, y, x: (x / (x * x + y * y), -y / (x * x + y * y)),
    "arcsinh": lambda v, x: ((x * x + 1) ** -0.5,),
    "arccosh": lambda v, x: ((x * x - 1) ** -0.5,),
    "arctanh": lambda v, x: (1 / (1 - x * x),),
    "degrees": lambda v, x: (180 / math.pi,),
    "radians": lambda v, x: (math.pi / 180,),
    "erf": lambda v, x: (exp(-x * x) * 2 / math.sqrt(math.pi),),
    "erfc": lambda v, x: (exp(-x * x) * -2 / math.sqrt(math.pi),),
    "gamma": lambda v, x: (v * digamma(x),),
    "lgamma": lambda v, x: (digamma(x),),
    # Those of folds are for the terms of a sum, which `Operation.factor` then multiplies.
    "sum": lambda v, x: (1,),
    "dot": lambda v, x, y: (y, x),
    "norm": lambda v, x: (x,),
    "product": lambda v, x: (1 / x,),
}
JUMPING = RATIONAL.keys() - SLOPES.keys()
ADDING = "add", "subtract", "fma", "sum", "dot"


class Operation(NamedTuple):
    name: str
    run: Callable[..., Data]  # of an engine and the operands
    slopes: Callable[..., tuple[Reals, ...]]
    axis: int = 0  # negative for a fold
    scans: bool = False

    def factor(self, v: Reals) -> Reals:
        return finite(1 / v if self.name == "norm" else v if self.name == "product" else 1)


@cache
def basic(code: int) -> Operation:
    def run(engine: Engine, x: Data, y: Data = None, z: Data = None) -> Data:
        return engine.apply(code, x, x if y is None else y, x if z is None else z)

    return Operation(name := codes.OPERATIONS[code], run, SLOPES[name])


@cache
def function(name: str) -> Operation:
    slopes = (lambda v, *operands: (0, 0)) if name in JUMPING else SLOPES[name]
    return Operation(name, lambda engine, *operands: engine.function(name, *operands), slopes)


@cache
def signed(ufunc: np.ufunc) -> Operation:
    name = ufunc.__name__
    return Operation(name, lambda engine, *operands: engine.signed(ufunc, *operands), SLOPES[name])


@cache
def fold(name: str, axis: int, scans: bool) -> Operation:
    def run(engine: Engine, x: Data, y: Data = None) -> Data:
        if name == "norm":
            return engine.norm(x, axis)
        if name == "product":
            return engine.product(x, axis, scans)
        return engine.total(x, y, axis, scans)

    return Operation(name, run, SLOPES[name], axis, scans)


# Its one operand is a plain number, or an array of them.
STORE = Operation("store", lambda engine, given: engine.store(given), lambda v, given: (0,))
