"""The report of `lab fit`: reference coefficients, and the digits that each method keeps."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import mpmath
import numpy as np
import pandas as pd

from lab.analysis.comparison import Score
from lab.arithmetic import as_arithmetic
from lab.arithmetic.conversions import Exact
from lab.reference import solutions as reference
from lab.reference.rational import ExactProblem
from lab.report import escaping
from lab.report.advice import advice
from lab.report.plots import GUIDE, colour, groups, legend, panels
from lab.report.result import Result
from lab.report.tables import FAILURES, Table, digits_table, storing_alone


@dataclass
class FitReport:
    target: str
    names: Sequence[str]
    exact: ExactProblem
    scores: Sequence[Score]

    @property
    def results(self) -> pd.DataFrame:
        return pd.DataFrame(self.scores)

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

    def tables(self) -> list[Table]:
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
        scores = (
            "Correct digits of the worst coefficient. The last row is what storing the data left."
        )
        return [
            Table(caption, pd.DataFrame(self._coefficients(15))),
            digits_table(storing_alone(self.results), "method", "format", scores),
        ]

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

    def result(self) -> Result:
        figure, (ax,) = panels(1, height=4.6)
        formats, methods = (list(self.results[name].unique()) for name in ("format", "method"))
        width, centres = 0.8 / len(methods), np.arange(len(formats))
        for k, (method, rows) in enumerate(groups(self.results, "method")):
            digits = rows["digits"].mask(rows["lost_rank"], 0)
            bars = ax.bar(
                centres - 0.4 + (k + 0.5) * width,
                digits,
                width,
                color=colour(method, k),
                label=method,
            )
            failed = rows["status"].isin(FAILURES) | rows["lost_rank"]
            ax.bar_label(bars, ["×" if bad else "" for bad in failed], color=colour(method, k))
        limits = [as_arithmetic(name).format.digits for name in formats]
        storing = self.results.groupby("format", sort=False)["data_digits"].max()
        ax.hlines(
            limits, centres - 0.45, centres + 0.45, linestyle=":", label="unit roundoff", **GUIDE
        )
        ax.hlines(
            storing, centres - 0.45, centres + 0.45, linestyle="--", label="data limit", **GUIDE
        )
        ax.set_xticks(centres, [name.replace(":", "\n") for name in formats])
        ax.set(
            title=escaping.label(f"Fitting {self.target[:60]} (× marks a failure)"),
            ylabel="correct digits of the worst coefficient",
        )
        legend(figure, 4)
        return Result(self.results, self.advice(), self.tables(), figure)
