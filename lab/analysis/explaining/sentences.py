"""The words of a verdict."""

from collections.abc import Iterator, Sequence

import numpy as np

from lab.analysis.explaining.blame import DIVISOR, FORK, Blame
from lab.analysis.explaining.conditioning import Part
from lab.analysis.explaining.explanation import Explanation
from lab.analysis.explaining.lines import Line, Table, brief, places
from lab.analysis.explaining.truth import Truth

MOST_LISTED = 6


def listed(lines: Sequence[Line]) -> str:
    shown, more = lines[:MOST_LISTED], " and others" * (len(lines) > MOST_LISTED)
    if len(lines) == 1 or any(line.is_elsewhere for line in lines):
        return ", ".join(line.name for line in shown) + more
    return f"lines {', '.join(map(str, shown))}{more}"


def _name(truth: Truth, part: Part, element: bool) -> str:
    """Such as result[1][0, 2]."""
    k = int(np.searchsorted(truth.starts, part.places.start, "right")) - 1
    key, shape = truth.keys[k], truth.shapes[truth.keys[k]].shape
    place = np.unravel_index(part.places.start - truth.starts[k], shape) if element else ()
    steps = [*key, ", ".join(map(str, place))] if place else key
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


def figures(found: Explanation, truth: Truth, whole: Part, part: Part) -> Iterator[str]:
    if error := truth.first.error:
        true = f" gives {brief(truth.values[0], 7)}" if len(truth.values) == 1 else " does not"
        yield f"It raised {type(error).__name__}, where exact arithmetic{true}."
    else:
        worst = "worst part of the " * (len(truth.keys) > 1)
        which = f", {_name(truth, whole, False)}," * bool(worst)
        yield f"The {worst}result{which} {_score(found, truth, whole)}."
        if part is not whole:
            yield f"But {_name(truth, part, True)} {_score(found, truth, part)}."
        elif whole.places.stop - whole.places.start > 1:
            yield f"The worst element has {found.worst_digits:.1f}."

    stored = "Storing the arguments changed the exact result past comparing"
    if found.data_digits == found.data_digits:
        stored = f"Storing the arguments left {found.data_digits:.1f} digits"
    whose = "the" if part is whole else "that element's"
    allows = f"{whose} condition number ({part.condition:.2g}) allows {part.allowed:.1f}"
    if not part.in_range:
        allows = (
            f"the exact result is past the format's normal range, which allows {part.allowed:.1f}"
        )
    if found.verdict == "unstable":
        yield f"{stored}, {allows}, and the algorithm lost {found.excess:.1f} more: it is unstable."
    elif found.data_digits < part.allowed - 1.5:
        yield f"{stored}, though {allows}: one is past the range, or where the function jumps."
    elif found.verdict == "ill-conditioned":
        yield f"{stored}, and {allows}: the problem is at fault, and no rewriting will help."
    else:
        yield f"{stored}, and {allows}."


def culprits(found: Explanation, culprit: Blame, table: Table) -> Iterator[str]:
    if not found.worst_line:
        return
    worst = found.worst_line.name
    maker, share = next(iter(found.shares.items()), (found.worst_line, 1.0))
    made = f"{maker.name} made {share:.0%} of the error"
    made = made[0].upper() + made[1:]
    both = f"{made}, and {f'{worst} ' * (maker != found.worst_line)}magnified it"
    if found.verdict != "unstable":
        yield f"{both if culprit.gain else made}."
    elif culprit.gain:
        yield f"{both} through {culprit.cause}."
        for site, remark in culprit.remarks:
            if site and remark == DIVISOR:
                yield f"The numbers that cancel come from {DIVISOR} on {table.line(site).name}."
    elif culprit.cause == FORK:
        yield f"{made}, which misled {worst}."
    else:
        yield f"The cause is {culprit.cause} on {worst}."


def remarks(found: Explanation) -> Iterator[str]:
    if found.branches:
        yield f"Exact arithmetic goes another way on {listed(found.branches)}."
    if found.exits and found.verdict != "unknown":
        yield f"The result does not depend on the unfollowed code on {listed(found.exits)}."
    if found.as_arrays:
        yield "The function cannot take lists, so it was given arrays."
