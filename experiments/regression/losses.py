"""How far can one outlier move the best fit, under each loss?

Prediction: under the squared loss, without limit. Under the absolute and Huber losses, only until
it counts as one more point on its side.
"""

import numpy as np

from lab.experiments import Row, experiment, formats_option, measure
from lab.experiments._findings import by_default, valued
from lab.experiments.regression._housing import least_squares, stored
from lab.experiments.regression._toys import CANDIDATES, best_constant, penalties
from lab.report import Result, Table, colour, curves, legend, panels
from lab.report.explorers import Axis, Explorer, Mark, Slider, View
from lab.report.plots import GREY, GUIDE, groups
from lab.report.tables import pivot
from lab.solvers import huber_regression, with_ones

SECTION = "2"
FIFTHS, DELTAS = np.arange(41) / 2, (0.2, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 6.0)
POINTS, OUTLIERS = 30, 4


def trial(rng: np.random.Generator, format: str, loss: str, fifth: float) -> Row:
    return {"minimum": best_constant(penalties()[loss], fifth, format)[0]}


def explorer(format: str) -> Explorer:
    def view(fifth: float, delta: float) -> View:
        marks, figures = [Mark("the values", "black", "dots", [1, 2, 3, 4, fifth], [0] * 5)], {}
        for k, (name, penalty) in enumerate(penalties(delta).items()):
            figures[name], mean = best_constant(penalty, fifth, format)
            marks.append(
                Mark(name, colour(name, k), "line", CANDIDATES[::25], mean[::25] - mean.min())
            )
            marks.append(Mark("", colour(name, k), "dashes", [figures[name]] * 2, [0, 6]))
        return marks, {f"best by {name} loss": best for name, best in figures.items()}

    sliders = Slider("the fifth value", FIFTHS[::2], 20), Slider("Huber's δ", DELTAS, 2)
    return Explorer(
        f"Drag the outlier, in {format}",
        sliders,
        Axis("constant", 0, 20),
        Axis("mean loss above its least", -0.2, 6),
        view,
    )


@experiment
@formats_option("float64")
def run(formats: tuple[str, ...]) -> Result:
    data = measure(trial, format=formats, loss=penalties(), fifth=FIFTHS)
    figure, (shapes, minima, lines) = panels(3, 3)
    e = np.linspace(-3, 3, 121)
    for k, (name, penalty) in enumerate(penalties().items()):
        shapes.plot(e, np.asarray(penalty(stored(e))), color=colour(name, k), label=name)
    shapes.set(xlabel="residual", ylabel="penalty", title="Three penalties")
    curves(minima, data[data["format"] == formats[0]], "fifth", "minimum", by="loss", dashes=True)
    minima.set(xlabel="the fifth value", ylabel="best constant", title="1, 2, 3, 4 and one more")

    x = np.linspace(0, 10, POINTS)
    y = (
        1
        + 0.5 * x
        + 0.3 * np.random.default_rng(0).standard_normal(POINTS)
        - 5 * (np.arange(POINTS) >= POINTS - OUTLIERS)
    )
    A, b = with_ones(stored(x[:, None], formats[0])), stored(y, formats[0])
    lines.plot(x, y, "o", color=GREY, markersize=4)
    lines.plot(x, 1 + 0.5 * x, linestyle="--", label="the true line", **GUIDE)
    for k, weights in (0, least_squares(A, b)), (2, huber_regression(A, b, 0.3).x):
        lines.plot(x, np.asarray(A @ weights), color=colour(k, k))
    lines.set(xlabel="x", ylabel="y", title=f"A line with {OUTLIERS} outliers")
    legend(figure)
    tables = [
        Table(
            f"The best constant in {name}, on a grid of 0.01.",
            pivot(rows[rows["fifth"] % 5 == 0], "fifth", "loss", lambda row: row["minimum"].item()),
        )
        for name, rows in groups(data, "format")
    ]
    last = data[(data["format"] == formats[0]) & (data["fifth"] == FIFTHS[-1])]
    finding = f"""With the fifth value at {FIFTHS[-1]:g}, the best constant in {formats[0]} is
        {valued(last.set_index("loss")["minimum"], ".3g")}."""
    finding += by_default(""" The pull of a point is the slope of its penalty. That grows without
        bound for the square, so the fit follows the outlier. It is capped for the other two, which
        stay with the majority.""")
    problem = """One constant is fitted to the values 1, 2, 3, 4 and a fifth, by making the mean
        penalty of the residuals e least. The squared penalty is e²/2, and the absolute one |e|.
        Huber's is e²/2 up to |e| = δ, here 1, and goes on from there as a straight line."""
    problem += " The last panel fits a line instead, by the squared penalty and by Huber's."
    return Result(data, finding, tables, figure, explorer(formats[0]), problem=problem)


if __name__ == "__main__":
    run()
