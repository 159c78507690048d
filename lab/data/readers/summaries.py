"""Know a row of totals or means, which is no observation, by its numbers and its label."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

TAIL = 10  # the last rows, where a block of summaries may start
_TOTAL = r"(grand |sub-?)?totals?|sum|разом|всього|усього|сума|итого|всего"
_WORDS = rf"{_TOTAL}|mean|average|avg|median|st(an)?d?(ard)?\.? ?dev\w*\.?|середнє|среднее"
SUMMARY = re.compile(rf"(?i)({_WORDS}):?")
MENTION = re.compile(rf"(?i)\b({_WORDS})\b")

Column = Sequence[Decimal | None]  # None where a cell is missing


class Summary(NamedTuple):
    row: int  # from 0
    reason: str


def find_summary(columns: Sequence[Column], labels: Sequence[list[str]]) -> Summary | None:
    """The first row that sums up others. `labels` are the columns of text."""
    m = len(columns[0])
    named = {i: cells[i] for cells in labels for i in _mentions(cells)}
    totals = [sum(filter(None, column), Decimal()) for column in columns]
    counts = [sum(x is not None for x in column) for column in columns]
    tail = range(max(m - (TAIL if labels else 1), 1), m)
    for i in sorted({0, *tail, *sorted(named)[:1]}):
        # The top row is set against all those below it, and any other against those above.
        others, rest = (slice(i), slice(i, m)) if i else (slice(1, m), slice(1))
        agreeing = []
        for column, total, count in zip(columns, totals, counts, strict=True):
            outside = [x for x in column[rest] if x is not None]
            total, count = total - sum(outside), count - len(outside)
            if _sums_up(column[i], total, count, column, others, i in named):
                agreeing.append(column)
        if i in named:
            if agreeing or (i in tail and SUMMARY.fullmatch(named[i])):
                return Summary(i, f"it is called {named[i][:40]!r}")
        # 1, 2, 3 is too short to tell by, and in proportional columns one chance serves for all.
        elif len(range(m)[others]) > 2 and 2 * len(agreeing) >= len(columns) and _differ(agreeing):
            return Summary(i, f"it holds sums or means of the rows {'above' if i else 'below'}")
    return None


def _mentions(cells: list[str]) -> list[int]:
    """Subtotals recur, but a recurring `average`, as between poor and good, is a category."""
    found = {
        cell
        for cell, count in Counter(cells).items()
        if MENTION.search(cell) and (count == 1 or re.search(_TOTAL, cell.lower()))
    }
    return [i for i, cell in enumerate(cells) if cell in found]


def _sums_up(
    x: Decimal | None, total: Decimal, count: int, column: Column, others: slice, named: bool
) -> bool:
    """Whether x is the sum or the mean of the others, as far as their rounding can tell."""
    if not x or count < 2:
        return False
    unit = Decimal(1).scaleb(-_places(x))
    rounding = min(count * unit / 2, abs(x) / 1000) if named or unit < 1 else 0
    if abs(x - total) <= rounding:
        return x not in column[others] or named
    # An observation may well lie at the mean, but not with more decimals than any other.
    return abs(x - total / count) <= unit / 2 and (
        (named and x not in column[others])
        or _places(x) > max(map(_places, filter(None, column[others])), default=0)
    )


def _places(x: Decimal) -> int:
    return -int(x.as_tuple().exponent)


def _differ(columns: Sequence[Column]) -> bool:
    """Whether some column is not a multiple of the first."""
    for column in columns[1:]:
        pairs = [(x, y) for x, y in zip(columns[0], column, strict=True) if x and y]
        if any(x * pairs[0][1] != y * pairs[0][0] for x, y in pairs):
            return True
    return False
