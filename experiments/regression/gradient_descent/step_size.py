"""What does the learning rate do to gradient descent?

On x² each step multiplies x by 1 − 2η. Prediction: small rates crawl, rates past 0.5 overshoot,
and rates past 1 diverge. On a wavy function, a large rate jumps into another valley.
"""

import numpy as np

from lab.experiments import Rows, experiment, formats_option, measure
from lab.experiments._findings import by_default, valued
from lab.experiments.regression._toys import WAVE, on_parabola, on_wave
from lab.report import Result, Table, colour, curves, legend, panels
from lab.report.explorers import Axis, Explorer, Mark, Slider, View
from lab.report.plots import GREY, groups
from lab.report.tables import pivot

SECTION = "4"
RATES = 0.05, 0.2, 0.9, 1.1


def trial(rng: np.random.Generator, format: str, rate: float) -> Rows:
    return [{"step": k, "x": x, "loss": x * x} for k, x in enumerate(on_parabola(rate, 10, format))]


def explorer(format: str) -> Explorer:
    x = np.linspace(-20, 20, 81)

    def view(rate: float, steps: int) -> View:
        points = on_parabola(rate, steps, format)
        marks = [
            Mark("x²", GREY, "line", x, x * x),
            Mark("descent", colour("gd"), "line", points, points**2),
        ]
        return [*marks, Mark("", colour("gd"), "dots", points, points**2)], {
            "x": points[-1],
            "x²": points[-1] ** 2,
        }

    sliders = (
        Slider("learning rate η", [0.01, *np.arange(1, 27) / 20], 4),
        Slider("steps", range(1, 21), 9),
    )
    return Explorer(
        f"Choose the rate, in {format}", sliders, Axis("x", -20, 20), Axis("x²", -10, 400), view
    )


@experiment
@formats_option("float64")
def run(formats: tuple[str, ...]) -> Result:
    data = measure(trial, format=formats, rate=RATES)
    first = data[data["format"] == formats[0]]
    figure, (*parabolas, losses, wave) = panels(6, 3, 3.3)
    for k, (ax, (rate, rows)) in enumerate(zip(parabolas, groups(first, "rate"), strict=True)):
        x = np.linspace(-1.05, 1.05, 101) * rows["x"][np.isfinite(rows["x"])].abs().max()
        ax.plot(x, x * x, color=GREY)
        ax.plot(rows["x"], rows["loss"], "o-", color=colour(rate, k), markersize=4, linewidth=1)
        ax.set(xlabel="x", ylabel="x²", title=f"η = {rate}: ends at {rows['x'].iloc[-1]:.3g}")
    curves(losses, first.assign(rate="η = " + first["rate"].astype(str)), "step", "loss", by="rate")
    losses.set(yscale="log", title="The four loss curves")
    x, points = np.linspace(-11, 11, 221), on_wave(10, formats[0])
    wave.plot(x, x * np.cos(WAVE * x), color=GREY)
    wave.plot(
        points, points * np.cos(WAVE * points), "o-", color=colour("gd"), markersize=4, linewidth=1
    )
    wave.set(xlabel="x", ylabel="x cos(0.15 π x)", title=f"A wave, η = 2: ends at {points[-1]:.2f}")
    legend(figure)
    ends = pivot(data[data["step"] == 10], "rate", "format", lambda row: row["x"].item())
    reached = first[first["step"] == 10].set_index("rate")["x"].rename("η = {:g}".format)
    finding = f"""In {formats[0]}, ten steps on x² end at {valued(reached, ".3g")}. On paper each
        step multiplies x by 1 − 2η, so a small rate crawls, one above 0.5 overshoots, and one above
        1 diverges."""
    finding += by_default(f""" On the wave, descent leaps over the deep valley and heads for a
        shallow one. Its tenth point, {points[-1]:.2f}, is not yet that minimum, which lies at
        {on_wave(1000)[-1]:.4f}.""")
    problem = """Gradient descent replaces x by x − η f′(x), where η is the learning rate. It starts
        from x = 10, on the parabola f(x) = x², whose minimum is at 0, and on the wave f(x) = x
        cos(0.15 π x), which has many valleys."""
    tables = [Table("x after ten steps from 10. On paper it is 10 (1 − 2η)¹⁰.", ends)]
    return Result(data, finding, tables, figure, explorer(formats[0]), problem=problem)


if __name__ == "__main__":
    run()
