"""What `lab fit` recommends. Every figure in it is one that the table above it shows."""

from collections.abc import Sequence

from lab.analysis.comparison import Score
from lab.arithmetic import as_arithmetic
from lab.report.cells import FAILURES

USEFUL_DIGITS = 6


def advice(scores: Sequence[Score], rows: int) -> str:
    """The least precision that does the job, judged by what both storing and solving leave."""
    arithmetics = (as_arithmetic(score.format) for score in scores)
    stalling = dict.fromkeys(str(each) for each in arithmetics if each.can_stall(rows))
    if not stalling:
        return _choice(scores)
    cure = f"try --format {[*stalling][-1]}:order=pairwise"
    return f"{_choice(scores)} Sums this long can stall in {', '.join(stalling)}: {cure}."


def failed(score: Score) -> bool:
    return score.status in FAILURES or score.lost_rank


def _kept(score: Score) -> float:
    return round(min(score.digits, score.data_digits), 1)


def _precision(score: Score) -> float:
    return as_arithmetic(score.format).format.digits


def _choice(scores: Sequence[Score]) -> str:
    finished = [score for score in scores if not failed(score)]
    if not finished:
        return "Every method failed in every format tried: see the marks in the table."
    useful = [score for score in finished if _kept(score) >= USEFUL_DIGITS]
    least = min(map(_precision, useful), default=None)
    candidates = [score for score in useful if _precision(score) == least] or finished
    # Methods are listed from the least stable, so a tie goes to the last.
    best = max(reversed(candidates), key=lambda score: (_kept(score), score.digits))
    choice = f"{best.method} in {best.format}, which keeps {best.digits:.1f}"
    if round(best.digits, 1) != _kept(best):
        choice += f", though storing the data left {_kept(best):.1f}"
    if not useful:
        cause = "Storing the data" if best.data_digits <= best.digits else "The arithmetic"
        return (
            f"Nothing tried keeps {USEFUL_DIGITS} digits in every coefficient; "
            f"the best is {choice}. {cause} sets that limit, "
            "so try a wider --format, or --centre if you have not."
        )
    rivals = (score for score in scores if score.format == best.format)
    worst = min(rivals, key=lambda score: (not failed(score), score.digits))
    if failed(worst):
        choice += f"; {worst.method} fails there"
    elif worst.digits < _kept(best) - 1:
        choice += f"; {worst.method} keeps only {worst.digits:.1f}"
    return f"For {USEFUL_DIGITS} digits throughout at the least precision, use {choice}."
