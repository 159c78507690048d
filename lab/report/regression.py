"""The report of `lab fit`: reference coefficients, and the digits that each method keeps."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import mpmath

from lab.analysis.comparison import Score
from lab.arithmetic.conversions import Exact
from lab.reference import solutions as reference
from lab.reference.rational import ExactProblem
from lab.report.advice import advice
from lab.report.cells import Cells, cell_text


@dataclass
class FitReport:
    target: str
    names: Sequence[str]
    exact: ExactProblem
    scores: Sequence[Score]

    def _coefficients(self, digits: int) -> list[dict[str, str]]:
        def text(value: Exact) -> str:
            x = reference.as_mpmath(value)
            return str(mpmath.nstr(x, digits, strip_zeros=False)) if x else f"{0:.{digits}f}"

        texts, highs = (list(map(text, bounds)) for bounds in self.exact.bounds)
        if texts != highs:
            texts = list(map(text, self.exact.x))
        return [{"name": name, "value": text} for name, text in zip(self.names, texts, strict=True)]

    def text(self) -> str:
        return "\n\n".join([*map(str, self.tables()), textwrap.fill(self.advice(), 100)])

    def json(self) -> str:
        columns = ["format", "method", "digits", "data_digits", "status"]
        content = {
            "coefficients": self._coefficients(30),
            "results": [{name: getattr(score, name) for name in columns} for score in self.scores],
        }
        return json.dumps(content, indent=2)

    def tables(self) -> list[Cells]:
        exact = self.exact
        given, scaled = (reference.condition(exact, scaled, digits=3) for scaled in (False, True))
        caption = f"Exact coefficients for {self.target}, from {exact.m:,} rows. "
        if exact.rank < exact.n:
            caption += (
                f"{self._dependences()}. So the rank is only {exact.rank}, κ is infinite, "
                "and these have minimum norm."
            )
        else:
            caption += f"κ is {given:.3g} as given, and {scaled:.3g} after scaling the columns."
        rows = [list(each.values()) for each in self._coefficients(15)]
        return [Cells(caption, ["name", "value"], rows), self._digits()]

    def _digits(self) -> Cells:
        rows: dict[str, list[str]] = {}
        storing: dict[str, str] = {}
        for each in self.scores:
            cell = cell_text(each.digits, each.status, each.lost_rank)
            rows.setdefault(each.method, [each.method]).append(cell)
            status = "overflow" if each.data_overflow else "ok"
            storing.setdefault(each.format, cell_text(each.data_digits, status, each.lost_rank))
        return Cells(
            "Correct digits of the worst coefficient. The last row is what storing the data left.",
            ["method", *storing],
            [*rows.values(), ["data", *storing.values()]],
        )

    def advice(self) -> str:
        return advice(self.scores, self.exact.m)

    def _dependences(self) -> str:
        """Which columns add nothing to the others."""
        if self.exact.m < self.exact.n:
            return "There are fewer rows than coefficients"
        groups = [[repr(self.names[j]) for j in group] for group in self.exact.dependences()]
        texts = [
            f"{last} is a combination of {', '.join(others)}" if others else f"{last} is all zeros"
            for *others, last in groups[:5]
        ]
        return "; ".join(texts + [f"so are {len(groups) - 5} more"] * (len(groups) > 5))
