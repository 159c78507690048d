"""How far from orthogonal is the Q of each QR factorisation?

Prediction: ‖QᵀQ − I‖ grows like u κ² for classical Gram-Schmidt and like u κ for the modified
process. Gram-Schmidt done twice, Householder and Givens stay near u.
"""

import numpy as np
import pandas as pd

import lab
from lab import solvers
from lab.data.portable import function
from lab.experiments import Rows, experiment, formats_option, measure, seeds_option
from lab.experiments._findings import KAPPA, ROUNDOFF, by_default, most_precise, valued
from lab.experiments.least_squares._conditioning import (
    at_stored_condition,
    by_member,
    condition_numbers,
    prescribed_batch,
)
from lab.reference.factors import orthogonality_loss
from lab.report import Result, Table, curves, legend
from lab.report.plots import THEORY, format_panels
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
    targets = condition_numbers(format)
    problem = prescribed_batch(ROWS, COLUMNS, targets, rng, format)
    where, batches = {"target": targets, "cond": problem.solve("mgs").cond}, []
    for method, qr in FACTORISATIONS.items():
        losses = [orthogonality_loss(Q) for Q in qr(problem.A)[0]]
        status = np.where(np.isfinite(losses), "ok", "breakdown")
        batches.append({**where, "method": method, "loss": losses, "status": status})
    return by_member(batches)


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
        for bound in u * cond, u * cond * cond:
            ax.plot(cond, bound, label="u κ and u κ²", **THEORY)
        ax.set(
            xscale="log", yscale="log", xlabel="κ as stored", ylabel="‖QᵀQ − I‖", ylim=(u / 3, 20)
        )
    legend(figure, 7)
    caption = (
        "The power of κ at which orthogonality is lost. Blank where the format has too little room."
    )
    table, widest = pivot(data, "format", "method", slope), most_precise(formats)
    powers = table.set_index("format").T[widest].dropna()
    finding = f"In {widest}, ‖QᵀQ − I‖ grows like κ to the power {valued(powers)}."
    if powers.empty:
        finding = f"In {widest}, orthogonality is lost too soon to tell how it depends on κ."
    finding += by_default(""" The two Gram-Schmidt processes do as many operations, in a different
        order, and that order is worth a whole factor of κ. A second pass buys back the other.""")
    problem = f"""A random {ROWS} × {COLUMNS} matrix is factored as A = QR. On paper the columns of
        Q are perpendicular and of length 1, so that ‖QᵀQ − I‖ is zero. {KAPPA} {ROUNDOFF} The
        methods are classical Gram-Schmidt (cgs), modified Gram-Schmidt (mgs), the classical process
        done twice (cgs2), reflections (householder) and rotations (givens)."""
    return Result(data, finding, [Table(caption, table)], figure, problem=problem)


if __name__ == "__main__":
    run()
