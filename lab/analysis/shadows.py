"""The high-precision shadow of each value, and the record of how both were made."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.engines import elementary
from lab.arithmetic.exact import exact
from lab.reference.solutions import context

# Enough for a sum that spans all of float64. The last 40 digits are treated as noise.
mp, trusted = context(700), context(660)
NOISE = mp.mpf(10) ** -660

Rule = Callable[..., Any]


class Node:
    """One number: as the format has it, and as exact arithmetic on the same inputs would."""

    __slots__ = ("computed", "parents", "rule", "shadow", "value")

    def __init__(
        self, value: Any, rule: Rule | None = None, parents: Sequence["Node"] = ()
    ) -> None:
        self.value, self.rule, self.parents = value, rule, parents
        self.computed = self.shadow = to_shadow(value)
        if rule:
            self.shadow = evaluate(rule, [parent.shadow for parent in parents])


@dataclass(eq=False)
class Step:
    """One array operation."""

    line: int
    site: tuple[Any, ...]  # the chain of calls from that line, the same on each pass of a loop
    results: Any
    limit: float  # the digits of its format
    events: int
    adds: bool

    @property
    def nodes(self) -> list[Node]:
        return list(np.ravel(self.results))


def to_shadow(number: Any) -> Any:
    value = number if isinstance(number, float) else exact(number)
    if isinstance(value, float):
        return mp.mpf(value)
    return mp.mpf(int(value.numerator)) / int(value.denominator)


def evaluate(rule: Rule, operands: Sequence[Any]) -> Any:
    try:
        result = rule(*operands)
    except ZeroDivisionError:
        return mp.inf * mp.sign(operands[0])
    except (ValueError, OverflowError):
        return mp.nan
    return mp.nan if isinstance(result, mp.mpc) else mp.mpf(result)


def total(*terms: Any) -> Any:
    """A sum that is zero but for the shadow's own rounding is zero."""
    result = mp.fsum(terms)
    return mp.zero if abs(result) < NOISE * abs(terms[0] if terms else 0) else result


def products(factors: Sequence[Any]) -> list[Any]:
    """The first half times the second."""
    return [x * y for x, y in zip(factors, factors[len(factors) // 2 :], strict=False)]


def dot(*factors: Any) -> Any:
    return total(*products(factors))


RULES: dict[Any, Rule] = {
    codes.CONVERT: lambda x: x,
    codes.ADD: total,
    codes.SUBTRACT: lambda x, y: total(x, -y),
    codes.MULTIPLY: lambda x, y: x * y,
    codes.DIVIDE: lambda x, y: x / y,
    codes.SHARE: lambda x, y: x / y,
    codes.SQRT: mp.sqrt,
    codes.FMA: lambda x, y, z: total(x * y, z),
    **{
        ufunc: getattr(mp, name)
        for ufunc, name in elementary.MPFR_NAMES.items()
        if hasattr(mp, name)
    },
    np.exp2: lambda x: 2**x,
    np.log2: lambda x: mp.log(x, 2),
    np.cbrt: lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    np.power: mp.power,
    np.negative: lambda x: -x,
    np.absolute: abs,
    np.copysign: lambda x, y: -abs(x) if y < 0 else abs(x),
    np.sign: mp.sign,
    np.floor: mp.floor,
    np.ceil: mp.ceil,
    np.trunc: int,
    np.rint: mp.nint,
    np.floor_divide: lambda x, y: mp.floor(x / y),
    np.remainder: lambda x, y: x % y,
    np.fmod: lambda x, y: x - y * int(x / y),
}


def correct_digits(
    nodes: Sequence[Node], limit: float, values: Iterable[Any] | None = None
) -> float:
    """Those of the nodes' own values in the 2-norm, or of other `values` in their place."""
    values = (node.computed for node in nodes) if values is None else values
    pairs = [(x, node.shadow) for x, node in zip(values, nodes, strict=True)]
    if not all(mp.isfinite(x) for x, _ in pairs):
        return 0.0
    error = mp.fsum(((x - true) for x, true in pairs if x != true), squared=True)
    size = mp.fsum((true for _, true in pairs), squared=True)
    if error == 0:
        return limit
    return min(float(context(15).log10(size / error)) / 2, limit) if error < size else 0.0
