"""A grade, and its report in words and tables."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import linear_regression
from textwrap import fill
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

import numpy as np
from tabulate import tabulate

from lab.analysis.explaining.explanation import Explanation
from lab.analysis.grading import problems
from lab.analysis.grading.answers import Errors
from lab.analysis.grading.families import GROWING, Family
from lab.arithmetic import Arithmetic, array
from lab.arithmetic.kinds import Floats, Shape

if TYPE_CHECKING:
    import pandas as pd

Verdict: TypeAlias = Literal["stable", "unstable", "wrong", "mixed", "error", "unknown"]
Argument: TypeAlias = Floats | list[float] | list[list[float]]

COLUMNS = "family", "shape", "cond", "error", "judged_error", "limit", "passed", "note"
SATURATED = 0.1  # An error this large has stopped growing with κ.


class Trial(NamedTuple):
    """How the function did on one input."""

    family: Family
    arguments: tuple[Argument, ...]
    shape: Shape
    cond: float
    limit: float  # on the judged error
    errors: Errors
    trouble: str = ""  # what it did instead of answering
    raised: bool = False
    refused: bool = False  # by `emulate`

    @property
    def passed(self) -> bool:
        return self.errors.judged <= self.limit


class Section(NamedTuple):
    """A table of the report, as text."""

    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]

    def rendered(self, style: str) -> str:
        sides = ["left", *["right"] * (len(self.headers) - 1)]
        return tabulate(self.rows, self.headers, style, disable_numparse=True, colalign=sides)


@dataclass(repr=False, eq=False)
class Grade:
    """What `lab.grade` found. It is true only if the verdict is `stable`."""

    name: str
    problem: str
    arithmetic: Arithmetic
    verdict: Verdict  # one of stable, unstable, wrong, mixed, error and unknown
    reason: str  # why, in a few sentences
    trials: Sequence[Trial] = ()
    witness: tuple[Argument, ...] | None = None  # a small input on which it failed
    library_calls: list[str] = field(default_factory=list)  # the ready-made solvers that it called
    _explain: Callable[[], Explanation | None] | None = None

    def __bool__(self) -> bool:
        if self.verdict != "stable" and "PYTEST_CURRENT_TEST" in os.environ:
            print(self)  # pytest cuts a long repr short, but shows all that a failed test printed.
        return self.verdict == "stable"

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each input."""
        import pandas as pd

        rows = [
            (x.family.name, x.shape, x.cond, *x.errors[:2], x.limit, x.passed, x.trouble)
            for x in self.trials
        ]
        return pd.DataFrame(rows, columns=list(COLUMNS))

    @cached_property
    def explanation(self) -> Explanation | None:
        """What `lab.explain` says of an unstable function's witness, unless it raises on that."""
        return self._explain() if self._explain else None

    @property
    def scored(self) -> Sequence[Trial]:
        """The trials whose errors say something about the format."""
        return self.trials if self.verdict in ("stable", "unstable", "unknown") else ()

    @property
    def curve(self) -> list[tuple[float, float]]:
        """Pairs of κ and the error."""
        return [(x.cond, x.errors.forward) for x in self.scored if x.family == GROWING]

    @property
    def slope(self) -> float:
        """The p for which the error grows like κ to the power p, or NaN."""
        points = [point for point in self.curve if 0 < point[1] < SATURATED]
        return float(linear_regression(*np.log(points).T).slope) if points[1:] else math.nan

    @property
    def title(self) -> str:
        return f"{self.verdict}: {self.name} for {self.problem} in {self.arithmetic}"

    def remarks(self) -> list[str]:
        remarks = [self.reason]
        if self.explanation is not None and self.explanation.verdict == "ill-conditioned":
            remarks.append(
                "lab.explain asks only how far the answer is from the exact one, "
                "so it does not see this fault."
            )
        if self.library_calls:
            remarks.append(f"It called {', '.join(self.library_calls)}.")
        if self.trials and isinstance(self.trials[0].arguments[0], list):
            remarks.append("It does better with lists than with arrays, so it was given lists.")
        return remarks

    def sections(self) -> list[Section]:
        if not self.scored:
            return []
        u, measure, rows = self.arithmetic.u, problems.named(self.problem).MEASURE, []
        for family in dict.fromkeys(x.family for x in self.trials):
            own = [x for x in self.trials if x.family == family]
            worst = max(own, key=lambda x: x.errors.judged / x.limit)
            passed = f"{sum(x.passed for x in own)} of {len(own)}"
            rows.append((family.name, passed, _in_u(worst.errors.judged, u), _in_u(worst.limit, u)))
        curve = [tuple(map(_short, (k, error, u * k, u * k * k))) for k, error in self.curve]
        slope = "" if math.isnan(self.slope) else f" The fitted slope is {self.slope:z.1f}."
        return [
            Section(
                f"The worst {measure} in each family, where u = {u:.1e}.",
                ("family", "passed", measure, "allowed"),
                rows,
            ),
            Section(f"The error as κ grows.{slope}", ("κ", "error", "u κ", "u κ²"), curve),
        ]

    def witness_code(self) -> str:
        """Assignments to paste into Python."""
        lines = []
        for name, x in zip(
            problems.named(self.problem).ARGUMENTS, self.witness or (), strict=False
        ):
            start, end = (f"{name} = ", "") if isinstance(x, list) else (f"{name} = np.array(", ")")
            numbers = np.array2string(
                np.array(x),
                100,
                separator=", ",
                prefix=start,
                formatter={"float_kind": self._numeral},
            )
            lines.append(start + numbers + end)
        return "\n".join(lines)

    def _numeral(self, x: float | np.floating) -> str:
        """With just enough digits to be read back as the same number of the format."""
        shorter = (float(f"{x:.{digits}g}") for digits in range(1, 17))
        stored = array(x, self.arithmetic)
        return repr(next((y for y in shorter if array(y, self.arithmetic) == stored), float(x)))

    def __repr__(self) -> str:
        parts = [f"{self.title}\n{fill(' '.join(self.remarks()), 100, break_long_words=False)}"]
        parts += [f"{each.caption}\n{each.rendered('simple')}" for each in self.sections()]
        if self.witness:
            parts.append(f"The witness:\n{self.witness_code()}")
        if self.explanation is not None:
            parts.append(f"What lab.explain says of the witness:\n{self.explanation!r}")
        return "\n\n".join(parts)


def _short(x: float) -> str:
    return f"{x:.1e}" if x < math.inf else "no answer"


def _in_u(x: float, u: float) -> str:
    if x == math.inf:
        return _short(x)
    return f"{x / u:.{1 if x < 10 * u else 0}f} u" if x < 1e5 * u else f"{x / u:.0e} u"
