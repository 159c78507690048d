"""Does every number in the regression lecture come out again?

Each is computed from the data given. It agrees if it rounds, or is cut, to the digits stated.
Where the lecture gives no settings, the note says what was assumed; none was searched for.
"""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd

import lab
from lab.data.housing import FEATURES
from lab.data.portable import Floats
from lab.experiments import Row, experiment, housing_option
from lab.experiments._findings import listed
from lab.experiments.regression import _housing as recipes
from lab.experiments.regression._housing import (
    CAP,
    HOUSING,
    INCOME_CAP,
    LOSS,
    OCCUPANCY,
    Study,
    eigenvalues,
    loss,
    path,
    stored,
    study,
)
from lab.experiments.regression._toys import (
    best_constant,
    in_noisy_bowl,
    lecture_decay,
    on_parabola,
    on_wave,
    penalties,
)
from lab.report import Result, Table
from lab.solvers import centre, constant, grid_search, mean_gradient, standardise

SECTION = "9"
Value = float | np.floating | np.integer | Floats  # an array, if it varies with the seed
# A quantity, the lecture's figure, and ours; then any note.
Numbers = Iterator[tuple[str, str, Value] | tuple[str, str, Value, str]]


def about_the_data(s: Study) -> Numbers:
    yield "target median", "1.80", np.median(s.y)
    yield "target mean", "2.07", s.y.mean()
    yield "capped districts", "992", (s.y >= CAP).sum()
    yield "capped districts, percent", "4.8", 100 * (s.y >= CAP).mean()
    yield "districts at income 15", "51", (s.column("MedInc") >= INCOME_CAP).sum()
    yield "largest AveRooms", "141.9", s.column("AveRooms").max()
    yield "largest AveOccup", "1243", s.column("AveOccup").max()
    for j, stated in enumerate(("0.688", "0.11", "0.15")):
        yield f"correlation of {FEATURES[j]} with price", stated, s.correlations[j, -1]
    for i, j, stated in (2, 3, "0.85"), (6, 7, "-0.92"):
        yield f"correlation of {FEATURES[i]} with {FEATURES[j]}", stated, s.correlations[i, j]


def about_the_fits(s: Study) -> Numbers:
    errors = s.y - s.line[0] - s.line[1] * s.column("MedInc")
    yield "line: slope", "0.418", s.line[1]
    yield "line: intercept", "0.451", s.line[0]
    yield "line: MAE", "0.626", abs(errors).mean()
    yield "line: loss", "0.3506", (errors**2).mean() / 2
    for (name, penalty), stated in zip(penalties().items(), ("6.0", "3.0", "3.0"), strict=True):
        yield f"minimum for 1, 2, 3, 4, 20: {name} loss", stated, best_constant(penalty, 20)[0]
    fits = [
        (
            "least squares",
            s.weights,
            "0.535",
            "-0.031",
            "the district blamed for this weight is in the test set",
        ),
        ("Huber", s.huber, "0.533", "-0.761", ""),
        (
            "RANSAC",
            s.ransac(0),
            "0.530",
            "-0.370",
            "seed 0 is a lucky one: see the robust experiment",
        ),
    ]
    for name, weights, error, weight, note in fits:
        yield f"{name}: test MAE", error, abs(s.test_errors(weights)).mean()
        yield f"{name}: AveOccup weight", weight, weights[OCCUPANCY], note
    dropped, weights, errors = s.trimmed
    rest = np.delete(abs(errors), s.testing[0][:, OCCUPANCY].argmax()).mean()
    yield "trimming: rows dropped", "330", dropped
    yield "trimming: test MAE", "0.623", abs(errors).mean(), f"{rest:.3f} without one test district"
    yield "trimming: AveOccup weight", "-0.271", weights[OCCUPANCY]
    fit = lab.lstsq(s.standardised, s.y)
    stated_weights = "2.069 0.830 0.119 -0.266 0.306 -0.005 -0.039 -0.900 -0.871"
    for name, stated, found in zip(
        ("intercept", *FEATURES), stated_weights.split(), fit.x, strict=True
    ):
        yield f"weight: {name}", stated, float(found)
    yield "rank", "9", int(fit.rank)


def about_descent(s: Study) -> Numbers:
    grid = grid_search(s.line_loss, *map(stored, recipes.GRID))[1]
    yield "7 × 7 grid: least loss", "0.3675", float(grid.min()), "grid unstated: [0.5, 3] × [0, 1]"
    for step, stated in (0, "0.828"), (40, "0.3506"):
        note = f"start and rate unstated: {recipes.LINE_START}, {recipes.LINE_RATE}"
        yield (
            f"line descent: loss at step {step}",
            stated,
            float(s.line_loss(*s.line_descent[step])),
            note,
        )
    A, y = s.standardised, stored(s.y)
    weights = path(mean_gradient(A, y), np.zeros_like(A[0]), constant(0.5), 100)
    for step, stated in (0, "2.8052"), (50, "0.2637"), (100, "0.2622"):
        yield f"descent: loss before step {step}", stated, loss(A, y, weights[step])
    for rate, stated in (0.2, "0.06"), (0.05, "3.49"), (1.1, "61.9"):
        yield f"x² from 10 at rate {rate}", stated, on_parabola(rate)[-1]
    for name, scale, condition, steps in (
        ("centred", centre, "44", "305"),
        ("standardised", standardise, "1.27", "5"),
    ):
        X, _, points = s.two_features(scale)
        yield f"{name}: condition", condition, np.divide(*eigenvalues(X))
        yield f"{name}: steps", steps, len(points) - 1
    yield (
        "x cos(cx): end",
        "-1.53",
        on_wave()[-1],
        f"not a minimum, which is at {on_wave(1000)[-1]:.4f}",
    )


def about_predictions(s: Study) -> Numbers:
    y, errors, (low, middle, high) = s.testing[1], s.test_errors(s.weights), s.quantiles
    capped, width = y >= CAP, high - low
    yield "test MSE", "0.529", (errors**2).mean()
    yield "test MAE", "0.535", abs(errors).mean()
    yield "constant model: test MAE", "0.907", abs(y - float(s.training[1].mean())).mean()
    yield "negative predictions", "19", (y - errors < 0).sum()
    yield "largest prediction", "7.16", (y - errors).max()
    share = abs(errors[capped]).sum() / abs(errors).sum()
    yield (
        "capped test districts",
        "185",
        capped.sum(),
        f"they carry {share:.0%} of the error, not most",
    )
    yield "band: coverage", "0.793", ((low <= y) & (y <= high)).mean()
    yield "band: width", "1.647", width.mean()
    yield "median model: test MAE", "0.535", abs(y - middle).mean()
    yield (
        "band: width in the lowest quarter",
        "1.33",
        width[middle <= np.percentile(middle, 25)].mean(),
    )
    yield (
        "band: width in the highest quarter",
        "2.06",
        width[middle >= np.percentile(middle, 75)].mean(),
    )
    yield "mean residual: capped", "1.20", errors[capped].mean() if capped.any() else np.nan
    yield "mean residual: others", "-0.07", errors[~capped].mean()
    yield "mean residual", "-0.010", errors.mean()
    yield "residual standard deviation", "0.727", errors.std()


def about_sgd(s: Study) -> Numbers:
    yield "training minimum", "0.2617", loss(*s.training, s.weights)
    yield (
        "12 full passes",
        "0.2779",
        loss(*s.training, s.full_passes[-1]),
        "rate unstated: 1.5/λmax",
    )
    note = f"settings unstated: {recipes.SEEDS} seeds, batch {recipes.BATCH}, "
    note += f"rate {recipes.SGD_RATE}/(pass + 1)"
    yield (
        "SGD after 1,000 samples",
        "0.768",
        loss(*s.training, s.sgd_paths[:, round(1000 / recipes.BATCH)]),
        note,
    )
    yield "SGD after 12 passes", "0.2625", loss(*s.training, s.sgd_paths[:, -1]), note
    ends = in_noisy_bowl(lecture_decay(), 200, recipes.SEEDS)[-1]
    for j, stated in enumerate(("-0.76", "-0.12")):
        note = (
            f"{recipes.SEEDS} seeds; the printed schedule lacks its factor 0.1, and would not stall"
        )
        yield f"exponential decay stalls at x{j + 1}", stated, ends[:, j], note


def compared(quantity: str, stated: str, value: Value, note: str = "") -> Row:
    unit, low, high = 10.0 ** int(Decimal(stated).as_tuple().exponent), np.min(value), np.max(value)
    off = max(low - float(stated), float(stated) - high, 0) / unit
    cut = np.ndim(value) == 0 and 0.5 < off < 1 and abs(float(low)) > abs(float(stated))
    computed = f"{low:.4g} to {high:.4g}" if np.ndim(value) else f"{value:.7g}"
    note = note or "the lecture cuts this off instead of rounding" * bool(cut)
    return {
        "quantity": quantity,
        "stated": stated,
        "computed": computed,
        "agrees": bool(off <= 0.5 or cut),
        "note": note,
    }


@experiment
@housing_option
def run(data: Path | None) -> Result:
    sections = about_the_data, about_the_fits, about_descent, about_predictions, about_sgd
    results = pd.DataFrame(
        compared(*number) for section in sections for number in section(study(data))
    )
    shown = results.assign(agrees=results["agrees"].map({True: "yes", False: "no"}))
    wrong = results["quantity"][~results["agrees"]]
    named = listed(f'"{name}"' for name in wrong)
    finding = f"""{results["agrees"].sum()} of {len(results)} numbers agree. Those that do not:
        {named}. Where a number depends on a random seed that the lecture does
        not give, ours is a range, and agrees if it holds the lecture's."""
    problem = f"""{HOUSING} Every number that the lecture states is computed again. It agrees if
        ours rounds, or is cut off, to the digits stated. MAE and MSE are the mean absolute and the
        mean squared error. {LOSS}"""
    tables = [Table("The notes say where the lecture is silent or mistaken.", shown)]
    return Result(results, finding, tables, problem=problem)


if __name__ == "__main__":
    run()
