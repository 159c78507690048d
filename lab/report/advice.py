"""What `lab fit` recommends. Every figure in it is one that the table above it shows."""

import pandas as pd

from lab.arithmetic import as_arithmetic
from lab.report.tables import FAILURES

USEFUL_DIGITS = 6


def advice(results: pd.DataFrame, rows: int) -> str:
    """The least precision that does the job, judged by what both storing and solving leave."""
    arithmetics = [as_arithmetic(name) for name in results["format"]]
    scored = results.assign(
        kept=[float(f"{x:.1f}") for x in results[["digits", "data_digits"]].min(axis=1)],
        failed=results["status"].isin(FAILURES) | results["lost_rank"],
        precision=[arithmetic.format.digits for arithmetic in arithmetics],
    )
    stalling = dict.fromkeys(str(each) for each in arithmetics if each.can_stall(rows))
    if not stalling:
        return _choice(scored)
    cure = f"try --format {[*stalling][-1]}:order=pairwise"
    return f"{_choice(scored)} Sums this long can stall in {', '.join(stalling)}: {cure}."


def _choice(scored: pd.DataFrame) -> str:
    finished = scored[~scored["failed"]]
    if finished.empty:
        return "Every method failed in every format tried: see the marks in the table."
    useful = finished[finished["kept"] >= USEFUL_DIGITS]
    candidates = (
        finished if useful.empty else useful[useful["precision"] == useful["precision"].min()]
    )
    # Methods are listed from the least stable, so a tie goes to the last.
    best = candidates[::-1].sort_values(["kept", "digits"], ascending=False, kind="stable").iloc[0]
    choice = f"{best['method']} in {best['format']}, which keeps {best['digits']:.1f}"
    limited_by_data = best["data_digits"] <= best["digits"]
    if f"{best['digits']:.1f}" != f"{best['kept']:.1f}":
        choice += f", though storing the data left {best['kept']:.1f}"
    if useful.empty:
        cause = "Storing the data" if limited_by_data else "The arithmetic"
        return (
            f"Nothing tried keeps {USEFUL_DIGITS} digits in every coefficient; "
            f"the best is {choice}. {cause} sets that limit, "
            "so try a wider --format, or --centre if you have not."
        )
    rivals = scored[scored["format"] == best["format"]]
    worst = rivals.sort_values(["failed", "digits"], ascending=[False, True], kind="stable").iloc[0]
    if worst["failed"]:
        choice += f"; {worst['method']} fails there"
    elif worst["digits"] < best["kept"] - 1:
        choice += f"; {worst['method']} keeps only {worst['digits']:.1f}"
    return f"For {USEFUL_DIGITS} digits throughout at the least precision, use {choice}."
