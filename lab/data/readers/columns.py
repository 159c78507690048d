"""Choose the target and the features among a sheet's columns."""

import re
from collections.abc import Sequence

from lab.data.readers.numerals import MISSING, counts_up, readings
from lab.data.readers.sheets import Sheet

ROW_NAMES = re.compile(r"(?i)row[._ ]?names?|unnamed: 0(\.\d)?|\.\.\.1")  # from R and pandas
COUNTER = re.compile(r"(?i)(id|index|idx|obs|observation|row|no|nr|#|№( [зп]/п)?)\.?")
DATE = re.compile(
    r"""(?ix)
      \d{4} [-/:\ ]? [QMWHS] \d\d? | [1-4] [QH] [-\ ]? \d{2,4}    # 1974Q1, 1Q74
    | [12]\d{3} [-/] \d{1,4} | \d\d? [-/] [12]\d{3}               # 2020-01, 2019/20, 01/2020
    | \d{1,4} ([-/.]) \ ? \d\d? \1 \ ? \d{1,4} ([,.\ T].*)?       # 31.01.2020, perhaps with a time
    | \d\d? : \d\d .*                                             # 12:30
    | \d\d? \.? [-\ ] [^\W\d]{3,} [-.,\ ]+ \d{2,4} .*             # 31 January 2020
    | \d{1,4} [-\ ]? (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) \w*    # 31-Jan
    """
)


def choose_columns(
    sheet: Sheet, target: str | None, features: Sequence[str]
) -> tuple[list[int], int]:
    """By default the last column of numbers is the target, and the others are the features."""
    xs = [sheet.find(name) for name in _listed(features, sheet)]
    y = sheet.find(target) if target else None
    if y is None or not xs:
        unfit = {j: kind for j in range(len(sheet.names)) if (kind := _other_kind(sheet, j))}
        usable = [j for j in range(len(sheet.names)) if j not in unfit or j == y]
        counters = [j for j in usable if j != y and _is_counter(sheet, j)]
        if len(usable) - len(counters) > 1:  # or else the count is all there is to fit against
            unfit |= dict.fromkeys(counters, "row numbers")
            usable = [j for j in usable if j not in counters]
        if not usable:
            raise ValueError("there is no column of numbers")
        y = usable[-1] if y is None else y
        xs = xs or [j for j in usable if j != y]
        sheet.notes += [
            f"{sheet.title(j)!r} holds {unfit[j]}, so it is left out."
            for j in sorted(unfit.keys() - {*xs, y})
        ]
    if y in xs:
        raise ValueError(f"{sheet.title(y)!r} is the target, so it cannot be a feature too")
    return xs, y


def _listed(features: Sequence[str], sheet: Sheet) -> list[str]:
    """Commas part names, unless the whole text is one."""
    lists = ([text] if text in sheet.names else text.split(",") for text in features)
    return [name.strip() for names in lists for name in names]


def _other_kind(sheet: Sheet, column: int) -> str | None:
    """What a column holds if not numbers. Damaged ones, such as `12 kg`, count as numbers."""
    name, cells = sheet.names[column], sheet.columns[column]
    unnamed_first = column == 0 and not name
    if (unnamed_first and all(map(str.isdecimal, cells))) or ROW_NAMES.fullmatch(name):
        return "row numbers"
    if any(map(readings, cells)):
        return None
    filled = [cell for cell in cells if not MISSING.fullmatch(cell)]
    if not filled:
        return "nothing"
    undated = [cell for cell in filled if not DATE.fullmatch(cell)]
    if 2 * sum(bool(re.match(r"\W*\d", cell)) for cell in undated) >= len(filled):
        return None
    return "text" if 2 * len(undated) > len(filled) else "dates or times"


def _is_counter(sheet: Sheet, column: int) -> bool:
    """1, 2, 3, ... is a real variable too, so the name has to agree."""
    return bool(COUNTER.fullmatch(sheet.names[column])) and counts_up(sheet.columns[column])
