"""What the X₀ and δ experiments share: a family of problems, and its typical digits.

One problem's digits are partly luck. So each is solved again with many neighbours, as one batch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import lab
from lab.arithmetic import Array, as_arithmetic
from lab.data.portable import Floats, function, log_spaced
from lab.experiments import Rows, measure, number_option
from lab.experiments._command import Decorator, Function
from lab.experiments._findings import loss_per_decade, most_precise, tenths, who_loses_what
from lab.experiments.least_squares._conditioning import rows_of
from lab.fitting.fit import Fit
from lab.fitting.problem import Problem
from lab.reference.rounding import thousandths
from lab.report import Table, colour
from lab.report.cells import cell_text
from lab.report.plots import GUIDE, THEORY, digits_axis, format_panels, groups, label_ends
from lab.report.tables import by_decade, pivot
from lab.solvers import METHODS

Data = tuple[Array, Array]
EXACT = "float128"  # It stands in for exact arithmetic where the data are formed in float64.
NEARBY = 0.1  # the share by which a neighbour's setting may differ
UNITS = 2 / 3, 4 / 3  # Its data are scaled too. Rounding repeats itself beyond a factor of two.
BROAD = "normal", "svd", "centred"  # These often lie under another line, so they are drawn wider.
PLACES = 28  # about how many settings are given neighbours
SOFTWARE_NEIGHBOURS = 9  # Decimal and 113-bit formats are too slow for more.
DATA = "data"  # in place of a method: what storing alone leaves
TYPICAL = """Typical digits are the median over many nearby problems, against the exact answer for
    the data as stored. The data limit is what storing alone leaves."""


def range_options(symbol: str, start: float, stop: float, points: int) -> Decorator:
    def decorate(run: Function, /) -> Function:
        help = f"Values of {symbol}, spaced logarithmically."
        run = number_option("points", points, 2, 10_000, help)(run)
        run = number_option("stop", stop, 1e-30, 1e30, f"The largest {symbol}.")(run)
        return number_option("start", start, 1e-30, 1e30, f"The smallest {symbol}.")(run)

    return decorate


def settings_between(start: float, stop: float, points: int) -> Floats:
    if start >= stop:
        raise ValueError(f"--start ({start:g}) must be below --stop ({stop:g})")
    return log_spaced(start, stop, points)


def with_storing(data: pd.DataFrame) -> pd.DataFrame:
    """`data` with one more method, whose digits are those that storing left."""
    first = data[data["method"] == data["method"].iloc[0]]
    status = np.where(first["data_overflow"], "overflow", "ok")
    return pd.concat([data, first.assign(method=DATA, digits=first["data_digits"], status=status)])


@dataclass
class Family:
    """Least-squares problems that depend on one setting."""

    column: str  # the setting's name in the data
    symbol: str  # and in the figure
    form: Callable[[Floats, str], Data]  # A and b for each setting, computed in a format
    cond: Callable[[Floats], Floats]
    solve: Callable[[Problem, str], Fit]
    scored: int | None = None  # the one coefficient that counts, or else all

    def digits(self, fit: Fit) -> Floats:
        each = fit.digits if self.scored is None else fit.coefficient_digits[:, self.scored]
        return np.asarray(each)

    def data_digits(self, fit: Fit, exact: Data, rcond: float | None = None) -> Floats:
        """Unlike the fit's own, these count the rounding of the data to float64 too."""
        held = ~np.logical_or(fit.lost_rank, fit.data_overflow)
        part = slice(None) if self.scored is None else slice(self.scored, self.scored + 1)

        def solution(*data: Array) -> Array:
            A, b = (lab.array(each[held], EXACT) for each in data)
            found = (
                METHODS["mgs"].solve(A, b) if rcond is None else METHODS["svd"].solve(A, b, rcond)
            )
            return found.x[:, part]

        squares, true = np.ones(len(held)), solution(*exact)
        gap = solution(fit.problem.A, fit.problem.b) - true
        squares[held] = np.nan_to_num(
            np.asarray(np.vecdot(gap, gap) / np.vecdot(true, true)), nan=1
        )
        return thousandths(-function("log10", squares) / 2, fit.arithmetic.format.digits)

    def _neighbours(self, settings: Floats, draws: Floats, format: str) -> Data:
        """The intercept's column stays as it is. The others, and b, change their units."""
        across, up = UNITS[0] + (UNITS[1] - UNITS[0]) * draws[1:]
        A, b = self.form(settings * (1 + NEARBY * (2 * draws[0] - 1)), format)
        A[:, :, 1:] *= across[:, None, None]
        return A, b * up[:, None]

    def typical(self, own: pd.DataFrame, count: int) -> pd.DataFrame:
        """The quartiles of digits near the problems in `own`, as far as each format holds them."""

        def trial(rng: np.random.Generator, format: str) -> Rows:
            rows = own[own["format"] == format]
            settings, size = self._held(rows), _affordable(count, format)
            places = np.repeat(settings, size), rng.random((3, len(settings) * size))
            problem, found = Problem(*self._neighbours(*places, "float64"), format), {}
            for method in rows["method"].unique():
                fit = self.solve(problem, method)
                found[method] = np.where(fit.lost_rank, 0, self.digits(fit))
            found[DATA] = self.data_digits(fit, self._neighbours(*places, EXACT))
            where = {self.column: settings, "cond": self.cond(settings), "problems": size}
            return [
                row
                for method, digits in found.items()
                for row in rows_of({"method": method, **where, **_quartiles(digits, size)})
            ]

        return measure(trial, format=own["format"].unique())

    def _held(self, rows: pd.DataFrame) -> Floats:
        """Some of the settings, up to the first decade at which storing has ruined the data."""
        settings = rows[self.column].unique()
        settings = settings[np.argsort(self.cond(settings), kind="stable")]
        shown = np.isin(settings, by_decade(rows, self.column)[self.column])
        left = rows.groupby(self.column)["data_digits"].min()[settings].to_numpy()
        end = min(np.flatnonzero(shown & (left < 0.5)), default=len(settings) - 1) + 1
        stride, places = max(round(end / PLACES), 1), np.arange(end)
        crowded = (abs(places[:, None] - np.flatnonzero(shown)) <= stride / 2).any(axis=1)
        return np.asarray(settings[:end][shown[:end] | (places % stride == 0) & ~crowded], float)

    def figure(self, typical: pd.DataFrame, ylabel: str, least: float) -> Figure:
        """Each format's panel ends where storing leaves under `least` digits."""
        figure, panels = format_panels(typical)
        for ax, name, rows in panels:
            left = rows[rows["method"] == DATA]
            reach = left[self.column][: max((left["digits"] >= least).cummin().sum(), 2)]
            self._draw(ax, name, rows[rows[self.column].isin(reach)])
            ax.set_xlabel(self.symbol, fontsize="large", labelpad=0)
            ax.set_ylabel(ylabel)
        figure.supxlabel(
            "Lines: the median of nearby problems. Bands: the middle half of them. "
            "Grey stripes: errors of u κ and u κ².",
            fontsize="medium",
        )
        return figure

    def _draw(self, ax: Axes, format: str, rows: pd.DataFrame) -> None:
        lines = {name: part.set_index(self.column) for name, part in groups(rows, "method")}
        data, limit = lines.pop(DATA), as_arithmetic(format).format.digits
        fine = log_spaced(data.index[0], data.index[-1], 200)
        for power, name in (1, "u κ"), (2, "u κ²"):
            digits = limit - power * function("log10", self.cond(fine))
            ax.plot(fine[digits > 0], digits[digits > 0], label=name, **THEORY)
        for k, (name, line) in enumerate(lines.items()):
            shade, kept = colour(name, k), np.flatnonzero(line["digits"] > 0.05)
            line = line.iloc[: max(kept, default=0) + 2]  # It ends where it reaches the floor.
            ax.fill_between(line.index, line["low"], line["high"], color=shade, alpha=0.15, lw=0)
            width, layer = (3.8, 2.0) if name in BROAD else (2.2, 2.2)
            ax.plot(line["digits"], color=shade, label=name, linewidth=width, zorder=layer)
        ax.plot(data["digits"], linestyle="--", label="data limit", **GUIDE)
        ax.set(xscale="log")
        if len(data) > 1:
            ax.set_xlim(fine[0], fine[-1])
        if max(fine) >= 10 * min(fine):
            ax.minorticks_off()
        digits_axis(ax, format, below=0.18)
        label_ends(ax)

    def rates(self, typical: pd.DataFrame) -> tuple[str, Table]:
        """A sentence on the loss for each decade in the most precise format, and a table."""
        widest = most_precise(typical["format"].unique())
        parts = groups(typical[typical["format"] == widest], "method")
        rates = {name: loss_per_decade(rows, "cond") for name, rows in parts}

        def last_digit(rows: pd.DataFrame) -> str:
            gone = rows[self.column][rows["digits"] < 1]
            return f"{float(f'{gone.iloc[0]:.0e}'):g}" if len(gone) else "not reached"

        table = pivot(typical, "method", "format", last_digit)
        table.insert(1, "lost per decade", [tenths(rate) for rate in rates.values()])
        caption = (
            f"The digits typically lost for each decade of {self.symbol} in {widest}. Then, for "
        )
        caption += f"each format, roughly the {self.symbol} at which less than one digit is left."
        del rates[DATA]
        return who_loses_what(rates, f"decade of {self.symbol} in {widest}"), Table(caption, table)

    def tables(self, own: pd.DataFrame, typical: pd.DataFrame, what: str) -> Sequence[Table]:
        """For each format, the typical digits beside those of the chapter's own problem."""
        both = typical.merge(
            by_decade(with_storing(own), self.column),
            on=["format", "method", self.column],
            suffixes=("_typical", ""),
        )
        return [
            Table(
                f"{what} in {name}, as the median of {rows['problems'].iloc[0]} nearby problems / "
                f"in the chapter's own problem. The last column is the data limit.",
                pivot(rows, self.column, "method", _beside).rename(
                    columns={self.column: self.symbol}
                ),
            )
            for name, rows in groups(both, "format")
        ]


def _affordable(count: int, format: str) -> int:
    numbers = as_arithmetic(format).format
    is_compiled = numbers.radix == 2 and numbers.precision <= 53
    return count if is_compiled else min(count, SOFTWARE_NEIGHBOURS)


def _quartiles(digits: Floats, count: int) -> dict[str, Floats]:
    quartiles = np.quantile(digits.reshape(-1, count), [0.25, 0.5, 0.75], 1, method="nearest")
    return dict(zip(("low", "digits", "high"), quartiles, strict=True))


def _beside(rows: pd.DataFrame) -> str:
    row = rows.iloc[0]
    own = cell_text(row["digits"], row["status"], row["lost_rank"])
    failed = row["lost_rank"] or row["status"] in ("overflow", "breakdown")
    return (
        own if failed and row["digits_typical"] < 0.05 else f"{row['digits_typical']:.1f} / {own}"
    )
