"""How far from orthogonal is the Q of each QR factorisation?

Prediction: ‖QᵀQ − I‖ grows like u κ² for classical Gram-Schmidt and like u κ for the modified
process. Gram-Schmidt done twice, Householder and Givens stay near u.
"""

import numpy as np
import pandas as pd

import lab
from lab import solvers
from lab.data import prescribed
from lab.data.portable import function
from lab.experiments import Rows, experiment, formats_option, measure, seeds_option
from lab.experiments.least_squares._conditioning import at_stored_condition, condition_numbers
from lab.reference.factors import orthogonality_loss
from lab.report import Result, Table, curves, legend
from lab.report.plots import GUIDE, format_panels
from lab.report.tables import pivot

SECTION = "6.7"
ROWS, COLUMNS = 100, 10
FACTORISATIONS = {
    "cgs": solvers.classical_gram_schmidt,
    "mgs": solvers.modified_gram_schmidt,
    "cgs2": solvers.gram_schmidt_twice,
    "householder": solvers.householder_qr,
    "givens": solvers.givens_qr,
}


def trial(rng: np.random.Generator, format: str, seed: int) -> Rows:
    rows = []
    for target in condition_numbers(format):
        A, b = prescribed(ROWS, COLUMNS, target, rng)
        stored = lab.array(A, format)
        cond = lab.lstsq(stored, b, "mgs").cond
        for method, qr in FACTORISATIONS.items():
            loss = orthogonality_loss(qr(stored)[0])
            status = "ok" if np.isfinite(loss) else "breakdown"
            rows.append(
                {"target": target, "cond": cond, "method": method, "loss": loss, "status": status}
            )
    return rows


def slope(rows: pd.DataFrame) -> float:
    """Of log loss against log κ, past the flat start and short of total loss."""
    rising = rows[
        (rows["target"] > 10) & (rows["loss"].groupby(rows["target"]).transform("median") < 0.1)
    ]
    rising = rising[np.isfinite(rising["loss"] * rising["cond"]) & (rising["loss"] > 0)]
    if rising["target"].nunique() < 2:
        return np.nan
    x, y = (lab.array(function("log10", rising[name])) for name in ("cond", "loss"))
    return round(float(solvers.centred_sums(x, y).x[1]), 1) + 0.0


@experiment
@seeds_option(7)
@formats_option()
def run(seeds: int, formats: tuple[str, ...]) -> Result:
    data = measure(trial, format=formats, seed=range(seeds))
    figure, panels = format_panels(at_stored_condition(data))
    for ax, name, rows in panels:
        u, cond = lab.array(1, name).u, np.array([1, rows["cond"][np.isfinite(rows["cond"])].max()])
        curves(ax, rows, "cond", "loss")
        ax.plot(cond, u * cond, linestyle="--", label="u κ", **GUIDE)
        ax.plot(cond, u * cond**2, linestyle="-.", label="u κ²", **GUIDE)
        ax.set(
            xscale="log", yscale="log", xlabel="κ as stored", ylabel="‖QᵀQ − I‖", ylim=(u / 3, 20)
        )
    legend(figure, 7)
    caption = (
        "The power of κ at which orthogonality is lost. Blank where the format has too little room."
    )
    finding = """The two Gram-Schmidt processes do the same operations in a different order, and
        that order is worth a whole factor of κ. A second pass buys back the other."""
    return Result(data, finding, [Table(caption, pivot(data, "format", "method", slope))], figure)


if __name__ == "__main__":
    run()
