"""Does bundle adjustment need QR to work in single precision?

Four cameras move closer together, so the depth of each point grows less certain. Prediction: for
each decade, a step loses two digits by the Schur complement and one by QR. In float32 both find the
least error while the step has any digits, and after that only QR does.
"""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import lab
from lab import reference
from lab.arithmetic import Array
from lab.arithmetic.kinds import Numbers
from lab.data.portable import log_spaced
from lab.data.scenes import Scene, camera_scene
from lab.experiments import Row, Rows, experiment, formats_option, measure, number_option
from lab.experiments._findings import by_default, valued
from lab.reference.digits import digits
from lab.report import Result, Table, curves, digits_table, legend, panels
from lab.report.plots import GREY, GUIDE, groups
from lab.report.tables import pivot
from lab.solvers import Bundle
from lab.solvers.nonlinear.elimination import ELIMINATIONS

SECTION = "6.6"
CAMERAS = 4
SPREADS = log_spaced(1, 1e-5, 6)  # the width of the ring, over its distance from the points
NOISE = 1e-6  # in focal lengths: so little that the closest cameras still see depth
MOST_STEPS = 60


def scene_at(spread: float, points: int) -> Scene:
    return camera_scene(CAMERAS, points, np.random.default_rng(0), spread, NOISE)


def problem(scene: Scene, format: str) -> Bundle:
    return Bundle(scene.cameras, lab.array(scene.points, format), scene.seen_by, scene.images)


def true_step(bundle: Bundle, r: Array) -> Numbers | None:
    """The exact undamped step for J and r as stored, so that only the solving is judged."""
    blocks = bundle.jacobian(bundle.start)
    J = np.column_stack([blocks.times(e) for e in np.diag(np.ones_like(bundle.start))])
    return reference.lstsq(J, -r) if np.isfinite(J).all() and np.isfinite(r).all() else None


def adjusted(scene: Scene, bundle: Bundle, method: str) -> Row:
    """Where the whole iteration ends. Its error is measured in float64, on the unrounded images."""
    try:
        found = bundle.adjust(method, MOST_STEPS)
    except ValueError:  # The format cannot hold the start.
        return {"reprojection": np.nan, "steps": 0, "converged": False}
    r = problem(scene, "float64").residual(lab.array(found.x, "float64"))
    error = float(np.sqrt((r * r).mean())) / NOISE
    return {"reprojection": error, "steps": found.steps, "converged": found.converged}


def trial(points: int, rng: np.random.Generator, format: str, spread: float) -> Rows:
    scene = scene_at(spread, points)
    bundle, rows = problem(scene, format), []
    r = bundle.residual(bundle.start)
    true = true_step(bundle, r)
    for method in ELIMINATIONS:
        with lab.events() as seen:
            h = bundle.jacobian(bundle.start, method).step(r, np.zeros_like(bundle.start))
        broke = seen.invalid or seen.divide or true is None
        status = "breakdown" if broke else "overflow" if seen.overflow else "ok"
        kept = digits(h, true) if status == "ok" and true is not None else 0.0
        step = {"method": method, "digits": kept, "status": status}
        rows.append(step | adjusted(scene, bundle, method))
    return rows


def draw_scene(ax: Axes, scene: Scene) -> None:
    centres, cloud = scene.true_cameras[:, 3:], scene.true_points
    for centre in centres:
        ax.plot(*np.transpose([centre, cloud[0]])[::2], color=GREY, linewidth=0.8)
    ax.plot(cloud[:, 0], cloud[:, 2], ".", color="black")
    ax.plot(centres[:, 0], centres[:, 2], "v", color="black", markersize=11, fillstyle="none")
    ax.annotate("cameras", (0, 0), (0, -24), textcoords="offset points", ha="center")
    ax.set(title="The scene at spread 1", xlabel="x", ylabel="depth")
    ax.set(xlim=(-4, 4), ylim=(-1.5, 7.5), aspect="equal")


def draw_image(ax: Axes, scene: Scene) -> None:
    first, second = scene.images[:, 0], scene.images[:, CAMERAS // 2]
    ax.plot(*np.stack([first, second]).transpose(2, 0, 1), color=GREY, linewidth=0.8)
    ax.plot(*first.T, ".", color="black")
    ax.plot(*second.T, "o", color="black", markersize=4, fillstyle="none")
    ax.set(title="Two images at spread 0.1", xlabel="focal lengths")
    ax.set(xlim=(-0.8, 0.8), ylim=(-0.9, 0.9), aspect="equal")


def ending(rows: pd.DataFrame) -> str:
    error, steps, converged = rows[["reprojection", "steps", "converged"]].iloc[0]
    if not np.isfinite(error):
        return "— overflow"
    size = f"{error:.3f}" if error < 10 else f"{error:.0f}"
    return f"{size} ({steps})" + ("" if converged else "†")


def reach(data: pd.DataFrame, format: str) -> str:
    """How far each method goes on finding the least error of the whole run."""
    least = data.groupby("spread")["reprojection"].transform("min")
    rows = data.assign(good=data["reprojection"] <= 1.01 * least)[data["format"] == format]
    spreads = {name: part["spread"][part["good"].cummin()] for name, part in groups(rows, "method")}
    ends = pd.Series({name: each.min() for name, each in spreads.items() if len(each)})
    return f"In {format}: {valued(ends, 'g') if len(ends) else 'never'}."


@experiment
@number_option("landmarks", 24, 4, 100, "Points in the scene. Use few in decimal or float128.")
@formats_option("float16", "float32", "float64")
def run(landmarks: int, formats: tuple[str, ...]) -> Result:
    data = measure(partial(trial, landmarks), format=formats, spread=SPREADS)

    figure, axes = panels(2 * len(formats) + 2, len(formats) + 1, 3.3)
    top, bottom = axes[: len(formats) + 1], axes[len(formats) + 1 :]
    draw_scene(top[0], scene_at(1, landmarks))
    draw_image(bottom[0], scene_at(0.1, landmarks))
    for above, below, (name, rows) in zip(top[1:], bottom[1:], groups(data, "format"), strict=True):
        curves(above, rows, "spread", dashes=True)
        stopped = rows.assign(status=np.where(rows["converged"], "ok", "no_convergence"))
        curves(below, stopped, "spread", "reprojection", dashes=True)
        below.axhline(1, linestyle=":", label="noise", **GUIDE)
        above.set(title=name, ylabel="digits of one step")
        below.set(ylabel="final error / noise")
        below.set_ylim(0, 1.1 * max(1, rows["reprojection"].replace(np.inf, 0).max()))
        for ax in above, below:
            ax.set(xscale="log", xlim=(2 * max(SPREADS), min(SPREADS) / 2))
    legend(figure)

    cases = data.assign(case=data["format"] + ", " + data["spread"].map("{:g}".format))
    cases = cases.rename(columns={"case": "format, spread"})
    tables = [
        Table(
            "The final error over the noise, and in brackets the steps taken. A full fit is below "
            "1, since it also fits some of the noise.",
            pivot(cases, "format, spread", "method", ending),
        ),
        digits_table(
            cases, "format, spread", "method", "Digits of one undamped step from the first guess."
        ),
    ]
    finding = by_default("Only when the cameras are very close together. ")
    finding += """A method ends within 1% of the least error that any finds, down to the following
        spreads. """
    finding += " ".join(reach(data, name) for name in formats)
    finding += by_default(""" For each decade of spread, a step loses two digits by the Schur
        complement and one by QR. But the next step corrects a poor one, so this matters only once a
        step has no digits left, as Demmel and others report. In float16, rounding hides the noise
        altogether.""")
    problem = f"""Bundle adjustment finds {CAMERAS} cameras and {landmarks} points from the points'
        places in the images. The cameras stand in a ring, and the spread is its width over its
        distance from the points. Each step is a least-squares problem, from which the points are
        removed first: schur does that on the normal equations, and qr by QR of each point's block;
        qr_normal is qr with normal equations for the cameras. The final error is the
        root-mean-square miss in the images, whose noise is only {NOISE:g} of the focal length."""
    return Result(data, finding, tables, figure, problem=problem)


if __name__ == "__main__":
    run()
