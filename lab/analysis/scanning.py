"""`lab.scan`: search ranges of arguments for the inputs on which a function is unstable."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Number
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lab.analysis.explaining.explanation import Explanation
from lab.analysis.explaining.runs import Call, code_of, unnoticed
from lab.analysis.explaining.verdicts import examine
from lab.arithmetic import Arithmetic, ArithmeticLike, array, as_arithmetic
from lab.arithmetic.conversions import to_float
from lab.arithmetic.kinds import Floats
from lab.emulation.values import Value

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

SAMPLES = 200  # for each range
ROUNDS, CENTRES, NEIGHBOURS = 4, 3, 5  # of the search near the worst inputs
FIGURES = "digits", "worst_digits", "allowed_digits", "excess", "condition", "verdict"
STYLES = {
    "accurate": ("#0072B2", "o"),
    "ill-conditioned": ("#E69F00", "s"),
    "unstable": ("#D55E00", "x"),
}


class Range(NamedTuple):
    """Its places, from 0 to 1, are spread evenly over the exponents of either sign."""

    low: float
    high: float
    least: float  # Sizes below this are not tried.
    counts: bool = False  # whether only integers are tried

    @classmethod
    def of(cls, name: str, ends: tuple[Value, Value], arithmetic: Arithmetic) -> Range:
        format, (low, high) = arithmetic.format, map(to_float, ends)
        if not low < high:
            raise ValueError(f"the range of {name} must go from low to high, not {low} to {high}")
        largest = min(to_float(format.largest), 1e308)
        tiny = max(to_float(format.smallest_subnormal), 5e-324)
        least = max(
            min(abs(x) for x in (low, high, to_float(format.smallest_normal) or 1e-307) if x), tiny
        )
        if low > largest or high < -largest or max(-low, high) < tiny:
            raise ValueError(f"the range of {name}, {low:g} to {high:g}, is outside {format}")
        return cls(max(low, -largest), min(high, largest), least)

    def _level(self, x: float) -> float:
        return math.copysign(math.log(max(abs(x), self.least)) - math.log(self.least), x)

    def at(self, place: float) -> float:
        level = (1 - place) * self._level(self.low) + place * self._level(self.high)
        size = math.exp(min(abs(level) + math.log(self.least), 709.7))
        return min(max(math.copysign(size, level), self.low), self.high)

    def linearly(self, place: float) -> float:
        """The place of the number that is so far along the range."""
        x, low = (1 - place) * self.low + place * self.high, self._level(self.low)
        return (self._level(x) - low) / (self._level(self.high) - low or 1)


@dataclass(repr=False)
class Scan:
    """What `lab.scan` found."""

    names: list[str]  # the arguments that had a range
    found: dict[tuple[float, ...], Explanation]  # an explanation for each of their values

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each input, with the figures and the verdict of its explanation."""
        import pandas as pd

        rows = [
            (*x, *(getattr(each, k) for k in FIGURES)) for x, each in sorted(self.found.items())
        ]
        return pd.DataFrame(rows, columns=[*self.names, *FIGURES])

    @property
    def worst(self) -> Explanation:
        """The explanation of the input where the algorithm lost most beyond the conditioning."""
        return self.found[self._worst_input]

    @property
    def _worst_input(self) -> tuple[float, ...]:
        return max(self.found, key=lambda x: _badness(x, self.found[x]))

    def plot(self, ax: Axes, against: str | None = None) -> Axes:
        """Draw the digits against an argument, by default the first that had a range."""
        k, worst = self.names.index(against or self.names[0]), self.worst
        x, found = np.array([point[k] for point in self.found]), list(self.found.values())
        digits = np.array([each.digits for each in found])
        allowed, order = np.array([each.allowed_digits for each in found]), np.argsort(x)
        style = "-" if len(self.names) == 1 else "_"  # Other arguments scatter the limit too.
        ax.plot(x[order], allowed[order], style, color="black", lw=1, label="conditioning allows")
        for verdict, (colour, marker) in STYLES.items():
            if (chosen := np.array([each.verdict == verdict for each in found])).any():
                ax.plot(x[chosen], digits[chosen], marker, color=colour, ms=4, label=verdict)
        if worst.verdict == "unstable":
            at = self._worst_input[k], worst.digits
            ax.plot(*at, "o", ms=12, color="black", fillstyle="none", label="worst")
        _scale(ax, x)
        limit = worst.arithmetic.format.digits
        title = f"{worst.name} in {worst.arithmetic}"
        ax.set(xlabel=self.names[k], ylabel="correct digits", title=title)
        ax.set_ylim(-0.06 * limit, 1.06 * limit)
        ax.legend()
        return ax

    @property
    def _summary(self) -> str:
        verdicts = [each.verdict for each in self.found.values()]
        counts = (f"{verdicts.count(v)} {v}" for v in (*STYLES, "unknown") if v in verdicts)
        at = (f"{name} = {x:.9g}" for name, x in zip(self.names, self._worst_input, strict=True))
        return f"Of {len(verdicts)} inputs: {', '.join(counts)}.\nThe worst is {', '.join(at)}."

    def __repr__(self) -> str:
        return f"{self._summary}\n{self.worst}"

    def _repr_html_(self) -> str:
        return f"<p>{self._summary}</p>{self.worst._repr_html_()}"


def _scale(ax: Axes, x: Floats) -> None:
    """Logarithmic on both sides of zero, with few enough ticks to read."""
    sizes = abs(x[x != 0])
    if not sizes.size or sizes.max() < 20 * sizes.min():
        return
    if x.min() > 0:
        ax.set_xscale("log")
        return
    low, high = np.log10([sizes.min(), sizes.max()])

    def forward(x: Floats) -> Floats:
        return np.asarray(np.sign(x) * (np.log10(np.maximum(abs(x), sizes.min())) - low))

    def inverse(y: Floats) -> Floats:
        return np.asarray(np.sign(y) * 10 ** np.minimum(abs(y) + low, 308))

    ax.set_xscale("function", functions=(forward, inverse))
    powers = sorted({round(k) for k in np.linspace(low, high, 4)[1:] - 0.5})
    ticks = {s * 10.0**k: f"${'-' * (s < 0)}10^{{{k}}}$" for k in powers for s in (-1, 1)}
    ticks = {at: text for at, text in {**ticks, 0: "0"}.items() if x.min() <= at <= x.max()}
    ax.set_xticks(list(ticks), list(ticks.values()))


def _badness(point: tuple[float, ...], found: Explanation) -> tuple[float, ...]:
    """Of inputs that are as bad, the one of the most ordinary size is the best example."""
    if found.verdict == "unknown":
        return (-1,)
    strangeness = sum(abs(math.log(abs(x) or 1)) for x in point)
    return (
        found.verdict == "unstable",
        found.value is not None,
        round(found.excess, 1),
        -strangeness,
    )


def _parameters(function: Callable[..., object], count: int) -> list[str]:
    code = code_of(function)
    known = inspect.signature(function).parameters.values() if code else ()
    names = [x.name for x in known if x.kind in (x.POSITIONAL_ONLY, x.POSITIONAL_OR_KEYWORD)]
    return [*names, *(f"argument {k + 1}" for k in range(len(names), count))][:count]


def scan(
    function: Callable[..., object],
    /,
    *args: object,
    arithmetic: ArithmeticLike = "float32",
    **kwargs: object,
) -> Scan:
    """Explain `function` at many inputs, and find the worst. An argument (low, high) is a range.

    Each range is sampled evenly over the format's exponents, and then more closely where the
    algorithm lost most. The other arguments stay as they are.

    >>> import numpy as np
    >>> scan(lambda x: np.exp(x) - 1, (1e-12, 1)).worst.verdict
    'unstable'
    """
    chosen = as_arithmetic(arithmetic)
    given: dict[str, Value] = (
        dict(zip(_parameters(function, len(args)), args, strict=True)) | kwargs
    )
    ranges = {
        name: Range.of(name, x, chosen)
        for name, x in given.items()
        if isinstance(x, tuple) and len(x) == 2 and all(isinstance(end, Number) for end in x)
    }
    if not ranges:
        raise ValueError("scan needs a range, such as (1e-12, 1), among the arguments")
    call = Call(function, args, kwargs, chosen)
    try:
        return _search(call, given, ranges)
    except (
        TypeError,
        IndexError,
    ):  # As with lists, integers become something else only if they must.
        whole = [name for name in ranges if all(isinstance(end, Integral) for end in given[name])]
        if not whole:
            raise
    counts = {name: ranges[name]._replace(least=0.5, counts=True) for name in whole}
    return _search(call, given, ranges | counts)


def _search(base: Call, given: dict[str, Value], ranges: dict[str, Range]) -> Scan:
    args, kwargs, chosen = base.args, base.kwargs, base.arithmetic
    result, places = Scan(list(ranges), {}), dict[tuple[float, ...], Floats]()
    errors: list[Exception] = []

    def visit(candidates: Iterable[Floats]) -> None:
        for place in candidates:
            wanted = [each.at(t) for each, t in zip(ranges.values(), place.tolist(), strict=True)]
            stored = np.asarray(array(wanted, chosen.format)).tolist()
            triples = zip(ranges.values(), wanted, stored, strict=True)
            point = tuple(round(x) if each.counts else y for each, x, y in triples)
            if point not in places:
                values = list((given | dict(zip(ranges, point, strict=True))).values())
                named = dict(zip(kwargs, values[len(args) :], strict=True))
                call = replace(base, args=tuple(values[: len(args)]), kwargs=named)
                with unnoticed(call.draws):
                    result.found[point], error = examine(call)
                places[point] = place
                errors.extend([error] if error else [])

    rng, count = np.random.default_rng(0), SAMPLES * len(ranges)
    strata = np.array([rng.permutation(count) for _ in ranges]).T
    visit(spread := (strata + rng.random(strata.shape)) / count)
    if any(each.low <= 0 <= each.high for each in ranges.values()):
        # Nearly all the exponents of such a range are those of tiny numbers.
        pairs = (zip(ranges.values(), place, strict=True) for place in spread[: count // 4])
        visit(np.array([each.linearly(t) for each, t in pair]) for pair in pairs)
    if len(errors) == len(places) and result.worst.verdict == "unknown":
        raise errors[0]
    for k in range(ROUNDS):
        reach = count ** (-1 / len(ranges)) / 3**k
        for point in sorted(places, key=lambda x: _badness(x, result.found[x]))[-CENTRES:]:
            steps = rng.uniform(-reach, reach, (NEIGHBOURS, len(ranges)))
            visit(np.clip(places[point] + steps, 0, 1))
    return result
