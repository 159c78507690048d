"""The words of a verdict."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from lab.analysis.explaining.blame import FORK, Blame
from lab.analysis.explaining.conditioning import Part
from lab.analysis.explaining.explanation import Explanation
from lab.analysis.explaining.lines import Line, Table, brief, places
from lab.analysis.explaining.truth import Truth

MOST_LISTED = 6
SPOILT = (
    "Storing the arguments left no digits: as given they have a result, but as stored they have "
    "none, even in exact arithmetic. One overflowed, or lost what set it apart from another."
)


def listed(lines: Sequence[Line]) -> str:
    shown, more = lines[:MOST_LISTED], " and others" * (len(lines) > MOST_LISTED)
    if len(lines) == 1 or any(line.is_elsewhere for line in lines):
        return ", ".join(line.name for line in shown) + more
    return f"lines {', '.join(map(str, shown))}{more}"


def _name(truth: Truth, part: Part, element: bool) -> str:
    """Such as result[1][0, 2]."""
    k = int(np.searchsorted(truth.starts, part.places.start, "right")) - 1
    steps, offset = truth.keys[k], int(part.places.start - truth.starts[k])
    if element and steps in truth.first.listed:
        steps = list(truth.first.listed[steps])[offset]
    elif element and (shape := truth.first.outputs[steps].shape):
        steps = *steps, ", ".join(map(str, np.unravel_index(offset, shape)))
    return "result" + "".join(f"[{step}]" for step in steps)


def _score(found: Explanation, truth: Truth, part: Part) -> str:
    limit = truth.arithmetic.format.digits
    score = f"has {part.digits:.1f} correct digits of {limit:.1f}"
    if part.places.stop - part.places.start > 1:
        return score
    k, tape = part.places.start, truth.first.tape
    node = truth.computed[k]
    value, true = (brief(x, places(limit)) for x in (tape.values[node], truth.values[k]))
    return f"is {value}{f', not {true},' * (value != true and part.digits < limit - 1)} and {score}"


def scores(found: Explanation, truth: Truth, whole: Part, part: Part) -> Iterator[str]:
    if error := truth.first.error:
        true = f" gives {brief(truth.values[0], 7)}" if len(truth.values) == 1 else " does not"
        yield f"It raised {type(error).__name__}, where exact arithmetic{true}."
        return
    worst = "worst part of the " * (len(truth.keys) > 1)
    which = f", {_name(truth, whole, False)}," * bool(worst)
    yield f"The {worst}result{which} {_score(found, truth, whole)}."
    if part is not whole:
        yield f"But {_name(truth, part, True)} {_score(found, truth, part)}."
    elif not truth.is_complete:
        yield f"Elements that may be zero or just tiny ({truth.doubtful:,}) are not scored."
    elif whole.places.stop - whole.places.start > 1:
        yield f"The worst element has {found.worst_digits:.1f}."


def account(found: Explanation, truth: Truth, part: Part, is_whole: bool, table: Table) -> str:
    """What storing cost, what the condition number allows, and what was lost beyond that."""
    stored = f"Storing the arguments left {found.data_digits:.1f} digits"
    if math.isnan(found.data_digits):
        stored = "Storing the arguments changed the shape of the exact result"
    whose = "the" if is_whole else "that element's"
    allows = f"{whose} condition number ({part.condition:.2g}) allows {part.allowed:.1f}"
    if not part.in_range:
        allows = f"the exact result is past the format's range, which allows {part.allowed:.1f}"
    elif not truth.values[part.places].any():
        allows = "the exact result is zero"

    if found.verdict == "unstable":
        lost = f"lost {found.excess:.1f} more" if found.excess >= 0.5 else "erred far beyond that"
        return f"{stored}, {allows}, and the algorithm {lost}: it is unstable."
    if found.data_digits < part.allowed - 1.5:
        forks = sorted({table.line(fork.site) for fork in truth.given_forks if fork.site})
        why = "An argument is past the format's range, or lies where the function jumps."
        why = f"That tiny change tips a comparison on {listed(forks)}." if forks else why
        return f"{stored}, though {allows}. {why}"
    if found.verdict != "ill-conditioned":
        return f"{stored}, and {allows}."
    if found.data_digits > part.digits + 1:  # With exact data, a cleverer formula can do better.
        return f"{stored}, but {allows}, which accounts for the loss."
    return f"{stored}, and {allows}: the problem is at fault, and no rewriting will help."


def culprits(found: Explanation, culprit: Blame, table: Table) -> Iterator[str]:
    if not (line := found.worst_line):
        return
    maker, share = next(iter(found.shares.items()), (line, 1.0))
    worst = line.name if maker.file == line.file else Line(line, line.file, True).name
    made = f"L{maker.name[1:]} made {share:.0%} of the error"
    both = f"{made}, and {f'{worst} ' * (maker != line)}magnified it"
    if found.verdict != "unstable":
        yield f"{both if culprit.gain else made}."
    elif culprit.gain:
        yield f"{both} through {culprit.cause}."
        for site, remark in culprit.remarks:
            yield from [f"It began with {remark} on {table.line(site).name}."] if site else ()
    elif culprit.cause == FORK:
        yield f"{made}, which misled {worst}."
    else:
        yield f"The cause is {culprit.cause} on {line.name}."


def remarks(found: Explanation) -> Iterator[str]:
    if found.branches:
        yield f"Exact arithmetic goes another way on {listed(found.branches)}."
    if found.exits and found.verdict != "unknown":
        yield f"The result does not depend on the unfollowed code on {listed(found.exits)}."
    if found.as_arrays:
        yield "The function cannot take lists, so it was given arrays."
