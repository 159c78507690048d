"""The high-precision shadow of each value, and the record of how both were made."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lab.arithmetic import codes
from lab.arithmetic.conversions import Mpf, to_mpmath
from lab.arithmetic.engines import elementary
from lab.arithmetic.kinds import Exacts
from lab.reference.solutions import context

# Enough for a sum that spans all of float64. The last 40 digits are treated as noise.
mp, trusted = context(700), context(660)
NOISE = mp.mpf(10) ** -660

Rule = Callable[..., Mpf]


class Node:
    """One number: as the format has it, and as exact arithmetic on the same inputs would."""

    __slots__ = ("computed", "parents", "rule", "shadow", "value")

    def __init__(
        self, value: object, rule: Rule | None = None, parents: Sequence["Node"] = ()
    ) -> None:
        self.value, self.rule, self.parents = value, rule, parents
        self.computed = self.shadow = to_mpmath(value, mp)
        if rule:
            self.shadow = evaluate(rule, [parent.shadow for parent in parents])


@dataclass(eq=False)
class Step:
    """One array operation."""

    line: int
    site: tuple[object, ...]  # the chain of calls from that line, the same on each pass of a loop
    results: Exacts
    limit: float  # the digits of its format
    events: int
    adds: bool

    @property
    def nodes(self) -> list[Node]:
        return list(np.ravel(self.results))


def evaluate(rule: Rule, operands: Sequence[Mpf]) -> Mpf:
    try:
        result = rule(*operands)
    except ZeroDivisionError:
        return mp.inf * mp.sign(operands[0])
    except (ValueError, OverflowError):
        return mp.nan
    return mp.nan if isinstance(result, mp.mpc) else mp.mpf(result)


def total(*terms: Mpf) -> Mpf:
    """A sum that is zero but for the shadow's own rounding is zero."""
    result = mp.fsum(terms)
    return mp.zero if abs(result) < NOISE * abs(terms[0] if terms else 0) else result


def products(factors: Sequence[Mpf]) -> list[Mpf]:
    """The first half times the second."""
    return [x * y for x, y in zip(factors, factors[len(factors) // 2 :], strict=False)]


def dot(*factors: Mpf) -> Mpf:
    return total(*products(factors))


RULES: dict[int | str, Rule] = {
    codes.CONVERT: lambda x: x,
    codes.ADD: total,
    codes.SUBTRACT: lambda x, y: total(x, -y),
    codes.MULTIPLY: lambda x, y: x * y,
    codes.DIVIDE: lambda x, y: x / y,
    codes.SHARE: lambda x, y: x / y,
    codes.SQRT: mp.sqrt,
    codes.FMA: lambda x, y, z: total(x * y, z),
    **{
        name: getattr(mp, theirs)
        for name, theirs in elementary.MPFR_NAMES.items()
        if hasattr(mp, theirs)
    },
    "exp2": lambda x: 2**x,
    "log2": lambda x: mp.log(x, 2),
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "lgamma": lambda x: mp.log(abs(mp.gamma(x))),
    "power": mp.power,
    "negative": lambda x: -x,
    "absolute": abs,
    "copysign": lambda x, y: -abs(x) if y < 0 else abs(x),
    "sign": mp.sign,
    "floor": mp.floor,
    "ceil": mp.ceil,
    "trunc": int,
    "rint": mp.nint,
    "floor_divide": lambda x, y: mp.floor(x / y),
    "remainder": lambda x, y: x % y,
    "fmod": lambda x, y: x - y * int(x / y),
}


def correct_digits(
    nodes: Sequence[Node], limit: float, values: Iterable[Mpf] | None = None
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
