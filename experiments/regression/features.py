"""Can a linear model follow a curve, and at what price in digits?

Prediction: polynomial and spline columns both fit it. The powers grow alike as the degree rises
and κ explodes; splines are local, and κ stays small.
"""

import numpy as np

import lab
from lab.arithmetic import Array
from lab.data.portable import Floats, function
from lab.experiments import Row, experiment, formats_option, measure
from lab.experiments._findings import KAPPA, by_default, valued
from lab.experiments.regression._housing import stored
from lab.report import Result, Table, colour, curves, legend, panels
from lab.report.plots import GREY, GUIDE
from lab.solvers import polynomial_features

SECTION = "3"
COLUMNS, SHOWN = range(4, 17, 2), 10
X, FINE = np.linspace(0, 1, 60), np.linspace(0, 1, 300)


def curve(x: Floats) -> Floats:
    return function("sin", 3 * np.pi * x) * function("exp", -x)


def columns(kind: str, count: int, x: Floats, format: str) -> Array:
    if kind == "polynomial":
        return polynomial_features(stored(x, format), count - 1)
    from sklearn.preprocessing import SplineTransformer

    return stored(
        SplineTransformer(n_knots=count - 2).fit(X[:, None]).transform(x[:, None]), format
    )


Y = curve(X) + 0.1 * np.random.default_rng(0).standard_normal(len(X))


def trial(rng: np.random.Generator, format: str, kind: str, count: int) -> Row:
    fit = lab.lstsq(columns(kind, count, X, format), Y, "householder")
    return {"cond": fit.cond, "rms": np.sqrt(fit.rss / len(X)), **fit.columns()}


@experiment
@formats_option("float32")
def run(formats: tuple[str, ...]) -> Result:
    kinds = "polynomial", "spline"
    data = measure(trial, format=formats, kind=kinds, count=COLUMNS)
    figure, (*bases, fits, kept) = panels(4, height=3.3)
    fits.plot(X, Y, "o", color=GREY, markersize=3)
    fits.plot(FINE, curve(FINE), linestyle="--", label="the true curve", **GUIDE)
    for k, (ax, kind) in enumerate(zip(bases, kinds, strict=True)):
        fine = columns(kind, SHOWN, FINE, "float64")
        ax.plot(FINE, np.asarray(fine), color=colour(kind, k), linewidth=1)
        ax.set(xlabel="x", ylabel="value", title=f"{SHOWN} {kind} columns")
        fits.plot(
            FINE,
            np.asarray(fine @ lab.lstsq(columns(kind, SHOWN, X, "float64"), Y).x),
            color=colour(kind, k),
        )
    fits.set(xlabel="x", ylabel="y", title="The two fits")
    curves(kept, data[data["format"] == formats[0]], "count", by="kind", marker="o")
    kept.set(
        xlabel="columns",
        ylabel="digits of the weights",
        title=f"Householder in {formats[0]}",
    )
    legend(figure)
    last = data[(data["format"] == formats[0]) & (data["count"] == SHOWN)].set_index("kind")
    finding = (
        by_default("Yes, and the price depends on the columns. ")
        + f"""With {SHOWN} columns in {formats[0]}, the misfit is {valued(last["rms"], ".3f")}, and
            the weights' correct digits are {valued(last["digits"])}."""
    )
    finding += by_default(" High powers are almost copies of each other, so their κ is huge.")
    table = data[["format", "kind", "count", "cond", "rms", "digits"]].round({"digits": 1})
    table = table.rename(columns={"count": "columns", "cond": "κ", "rms": "misfit"})
    problem = f"""A model need only be linear in its weights, so its columns can be any functions of
        x. Here they are the powers 1, x, x², … or splines, which are smooth bumps. They are fitted
        by Householder's QR to {len(X)} points of a curve with noise of 0.1. The misfit is the
        root-mean-square residual. {KAPPA}"""
    tables = [Table("The fits, as columns are added.", table)]
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()
