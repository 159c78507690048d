"""`lab.grade`: try a function on easy inputs and then on hard ones, and judge it."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import numpy as np

from lab.analysis.explaining.explanation import Explanation
from lab.analysis.explaining.verdicts import explain
from lab.analysis.grading import problems
from lab.analysis.grading.answers import NO_DIGITS, Misshapen
from lab.analysis.grading.families import EASY, Case
from lab.analysis.grading.report import SATURATED, Argument, Grade, Trial, Verdict
from lab.analysis.grading.watching import OutOfTime, confined, described, watched
from lab.arithmetic import Arithmetic, ArithmeticLike, Format, array, as_arithmetic
from lab.arithmetic.arrays.signatures import Function
from lab.emulation.places import Refused

ROOM = 10  # The judged error may be this many u for each row and each column.
DOUBT = 2  # Up to this many times the limit, it may be bad luck or a large constant.
WRONG = 1e-3  # On an easy input, rounding accounts for no more than this.
LARGEST_U = 1e-6  # The mildest known mistake costs a factor of 1/√u, which must dwarf the room.
SECOND_TRY = 0.25  # the share of the time limit that is added for a second try, in float64


def grade(
    function: Callable[..., object],
    problem: str,
    arithmetic: ArithmeticLike = "float32",
    *,
    seed: int = 0,
    seconds: float = 30,
) -> Grade:
    """Whether `function` is a stable algorithm for "lstsq", "solve", "qr" or "variance".

    It runs under `emulate` on inputs that `seed` fixes, with a time limit of `seconds`. The result
    prints as a report, and is true only if the verdict is `stable`.

    >>> def variance(x):
    ...     return (x * x).mean() - x.mean() ** 2
    >>> grade(variance, "variance").verdict
    'unstable'
    """
    if not callable(function):
        raise TypeError(f"grade needs a function, not {function!r}")
    if not 0 < seconds <= 1e6:
        raise ValueError(f"seconds must be above 0 and at most a million, not {seconds}")
    task, arithmetic = problems.named(problem), as_arithmetic(arithmetic)
    name = getattr(function, "__name__", "the function")
    graded = partial(Grade, name, problem, arithmetic)
    if reason := why_unfit(arithmetic):
        return graded("unknown", reason)

    exam = _Exam(function, task, arithmetic)
    verdict, reason, witness = exam.outcome(seed, seconds)
    later, left, float64 = None, exam.deadline - time.monotonic(), as_arithmetic("float64")
    if verdict in ("error", "unstable") and exam.only_gave_up() and arithmetic.u > float64.u:
        second, _, _ = _Exam(function, task, float64).outcome(seed, SECOND_TRY * seconds)
        if second == "stable":
            verdict, exam.trials = "unknown", []
            reason = (
                f"It is stable in float64, but gave no answer in {arithmetic}, so grade it in "
                "float64. It may have a tolerance that only float64 can meet, such as 1e-12 or "
                f"an eps that is set outside the function. {reason}"
            )
    if verdict == "unstable" and witness:
        later = partial(_explained, function, witness, arithmetic, left)
    return graded(verdict, reason, exam.trials, witness, sorted(exam.library_calls), later)


def why_unfit(arithmetic: Arithmetic) -> str:
    """Why no verdict can be given in an arithmetic, or nothing if one can."""
    format, advice = arithmetic.format, "so there is no verdict. Use float32 or float64."
    if arithmetic.u > LARGEST_U:
        return f"{arithmetic} has too few digits to tell stable from unstable, {advice}"
    if min(format.largest, 1 / format.smallest_normal) < format.epsilon**-4:
        return f"{arithmetic} has too narrow a range for the hard inputs, {advice}"
    return ""


@cache
def _warm_up(format: Format) -> None:
    """Load the compiled loops, or on a first run compile them, before any clock starts."""
    array(np.ones(2**17), "float32").sum()  # A small job would do without them.
    x = array([2, 3], format)
    np.sqrt((x * x).sum() / x[0])


def _explained(
    function: Function, witness: Sequence[Argument], arithmetic: Arithmetic, seconds: float
) -> Explanation | None:
    try:
        return confined(partial(explain, function, *witness, arithmetic=arithmetic), seconds)
    except (Exception, SystemExit, OutOfTime):  # The function may well raise on its witness.
        return None


class _Exam:
    def __init__(
        self, function: Function, problem: problems.Problem, arithmetic: Arithmetic
    ) -> None:
        self.problem, self.arithmetic, self.deadline = problem, arithmetic, math.inf
        self.run, self.library_calls = watched(function, arithmetic)
        self.trials: list[Trial] = []
        self.current: tuple[Argument, ...] | None = None

    def outcome(
        self, seed: int, seconds: float
    ) -> tuple[Verdict, str, tuple[Argument, ...] | None]:
        """The verdict, its reason and any witness."""
        cases = list(self.problem.cases(np.random.default_rng(seed), self.arithmetic.u))
        _warm_up(self.arithmetic.format)
        self.deadline = time.monotonic() + seconds
        try:
            confined(partial(self._sit, cases), seconds)
        except OutOfTime:
            return "error", f"It did not finish in {seconds:g} s.", self.current
        verdict, reason, failure = self._judged()
        return verdict, reason, failure.arguments if failure else None

    def only_gave_up(self) -> bool:
        """Whether every answer that it gave was good."""
        return all(x.passed or (x.raised and not x.refused) for x in self.trials)

    def _sit(self, cases: list[Case]) -> None:
        """The function gets arrays, unless it does better on the easy inputs with lists."""
        easy = [case for case in cases if case.family is EASY]
        self.trials, as_lists = [self._trial(case, False) for case in easy], False
        if any(self._faults(self.trials)):
            again = [self._trial(case, True) for case in easy]
            if as_lists := self._faults(again) < self._faults(self.trials):
                self.trials = again
        if not any(self._faults(self.trials)):
            for case in cases:
                if case.family is not EASY:
                    self.trials.append(self._trial(case, as_lists))

    @staticmethod
    def _faults(easy: list[Trial]) -> tuple[int, int]:
        return sum(x.errors.forward > WRONG for x in easy), sum(x.raised for x in easy)

    def _trial(self, case: Case, as_lists: bool) -> Trial:
        if time.monotonic() > self.deadline:  # The function has caught its interruption.
            raise OutOfTime
        stored = [array(x, self.arithmetic) for x in case.arguments]

        def arguments() -> tuple[Argument, ...]:
            return tuple(np.array(x).tolist() if as_lists else np.array(x) for x in stored)

        self.current = arguments()
        shape, condition = stored[0].shape, self.problem.condition(*stored)
        limit = ROOM * sum(shape) * self.arithmetic.u
        trial = partial(Trial, case.family, self.current, shape, condition, limit)
        try:
            answer = self.run(*arguments())
        except (OutOfTime, KeyboardInterrupt):
            raise
        except Refused as error:
            return trial(NO_DIGITS, error.fault or str(error), raised=True, refused=True)
        except BaseException as error:
            return trial(NO_DIGITS, f"raised {described(error)}", raised=True)
        try:
            return trial(self.problem.measure(answer, *stored))
        except Misshapen as why:
            return trial(NO_DIGITS, str(why))
        except OverflowError:  # The error is too large for a float.
            return trial(NO_DIGITS)

    def _judged(self) -> tuple[Verdict, str, Trial | None]:
        easy = [x for x in self.trials if x.family is EASY]
        if trial := next((x for x in self.trials if x.refused), None):
            return "error", f"The lab cannot follow it: {trial.trouble}.", trial
        if trial := next((x for x in easy if x.raised), None):
            return "error", f"On an easy input {_no_answer(trial)}.", trial
        if places := "; ".join(dict.fromkeys(map(str, self.run.outside))):
            reason = f"It left {self.arithmetic} at {places}, so its errors are not that format's."
            return "mixed", reason, None
        if trial := next((x for x in easy if x.errors.forward > WRONG), None):
            sizes = f"{trial.errors.part or 'the relative error'} is {trial.errors.forward:.1e}"
            what = _no_answer(trial) or f"{sizes}, which rounding does not explain"
            return "wrong", f"On an easy input {what}.", trial
        count, measure = len(self.trials), self.problem.MEASURE
        if 1 < (excess := max(x.errors.judged / x.limit for x in self.trials)) <= DOUBT:
            reason = (
                f"Its {measure} reached {excess:.1f} times the limit, which is too close to call."
            )
            return "unknown", f"{reason} A format with more digits may tell.", None
        if failures := [x for x in self.trials if not x.passed]:
            trial = max(failures, key=_tellingness)
            sentences = (
                f"It failed on {len(failures)} of {count} inputs.",
                *_account(trial, measure),
            )
            return "unstable", " ".join(sentences), trial
        worst = max(x.errors.judged for x in self.trials) / self.arithmetic.u
        return "stable", f"On all {count} inputs its {measure} was at most {worst:.1f} u.", None


def _no_answer(trial: Trial) -> str:
    if trial.errors.judged < math.inf:
        return ""
    return f"it {trial.trouble.rstrip('.') or 'returned an infinity or a NaN'}"


def _account(trial: Trial, measure: str) -> Iterator[str]:
    forward, judged, part = trial.errors
    sizes = f"is {judged:.1e}, where a stable algorithm stays under {trial.limit:.1e}"
    what = _no_answer(trial) or f"{part or f'the {measure}'} {sizes}"
    yield f"On the witness ({trial.family.name}, κ = {trial.cond:.2g}) {what}."
    if not part and forward < min(trial.limit * trial.cond, SATURATED):
        yield f"The error itself, {forward:.1e}, is no more than κ excuses,"
        yield "but the answer is not that of any nearby problem."
    if trial.family.advice:
        yield trial.family.advice


def _tellingness(trial: Trial) -> tuple[object, ...]:
    """A witness should fail beyond doubt, keep a digit or so to look at, and be small."""
    excess = trial.errors.judged / trial.limit
    telling = excess < math.inf, trial.errors.forward < SATURATED
    return min(excess, 3), *telling, min(excess, 10), -math.prod(trial.shape), excess
