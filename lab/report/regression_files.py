"""The plot and the tables that `lab fit --out` saves."""

import numpy as np
import pandas as pd

from lab.arithmetic import as_arithmetic
from lab.report import escaping
from lab.report.cells import FAILURES
from lab.report.plots import GUIDE, colour, groups, legend, panels
from lab.report.regression import FitReport
from lab.report.result import Result
from lab.report.tables import Table


def fit_result(report: FitReport) -> Result:
    results = pd.DataFrame(report.scores)
    tables = [
        Table(t.caption, pd.DataFrame(t.rows, columns=list(t.headers))) for t in report.tables()
    ]
    figure, (ax,) = panels(1, height=4.6)
    formats, methods = (list(results[name].unique()) for name in ("format", "method"))
    width, centres = 0.8 / len(methods), np.arange(len(formats))
    for k, (method, rows) in enumerate(groups(results, "method")):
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
    storing = results.groupby("format", sort=False)["data_digits"].max()
    ax.hlines(limits, centres - 0.45, centres + 0.45, linestyle=":", label="unit roundoff", **GUIDE)
    ax.hlines(storing, centres - 0.45, centres + 0.45, linestyle="--", label="data limit", **GUIDE)
    ax.set_xticks(centres, [name.replace(":", "\n") for name in formats])
    ax.set(
        title=escaping.label(f"Fitting {report.target[:60]} (× marks a failure)"),
        ylabel="correct digits of the worst coefficient",
    )
    legend(figure, 4)
    return Result(results, report.advice(), tables, figure)
