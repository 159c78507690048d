"""Tables in LaTeX that fit an A4 article, with no package.

Plain LaTeX can neither shrink a table nor break it, so long cells are wrapped here, and what is
still too wide or too long goes on in a further block.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, zip_longest
from textwrap import wrap
from typing import NamedTuple

from lab.report import escaping

WIDTH = 38  # of the text of an article at 10, 11 or 12 pt, in ems of \footnotesize
GAP, INDENT = 0.9, 0.7  # between columns, and before a row's further lines
SPLIT = 8  # how many lines of wrapped cells are as bad as one more block
LINES = 40  # in one float, which cannot break across pages
# The numbers of characters at which to try wrapping a cell, and breaking a word if need be.
CELL_LIMITS, WORD_LIMITS = (200, 48, 36, 28, 22, 16, 12), (48, 32, 16, 4, 1)
# Computer Modern's widths in ems, rounded up. Any other sign counts as OTHER.
EMS = {
    sign: width
    for signs, width in {
        " .,:;'!ijlftr-()[]I": 0.36,
        "0123456789acegosz*/†‡₀₁₂₃₄₅₆₇₈₉⁰¹²³⁴⁵⁶⁷⁸⁹": 0.5,
        "bdhknpquvxyδεηθκλσ–_": 0.56,
        "ABCDEFGHJKLNOPQRSTUVXYZmw+=%<>−×≤≥≈±": 0.8,
    }.items()
    for sign in signs
}
OTHER = 1.1


class Column(NamedTuple):
    cells: list[list[str]]  # the header and each row, as lines of LaTeX
    width: float


Block = list[Column]  # one tabular


def table(caption: str, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """One float or more. The caption is LaTeX already, and the cells are text."""
    columns = list(zip(headers, *rows, strict=True))
    for word in WORD_LIMITS:
        limits = sorted({min(cell, 4 * word) for cell in CELL_LIMITS}, reverse=True)
        trials = (_blocks([_wrapped(each, cell, word) for each in columns]) for cell in limits)
        blocks = min(trials, key=_cost)
        if max(map(_width, blocks)) <= WIDTH:
            break
    floats: list[list[Block]] = [[]]
    for block in chain(*map(_pages, blocks)):
        if floats[-1] and sum(map(_height, [*floats[-1], block])) > LINES:
            floats.append([])
        floats[-1].append(block)
    return "".join(_float("Continued." if k else caption, each) for k, each in enumerate(floats))


def _cost(blocks: list[Block]) -> tuple[float, int]:
    return max(WIDTH, *map(_width, blocks)), sum(_height(block) + SPLIT for block in blocks)


@cache
def _ems(sign: str) -> float:
    """What LaTeX has no font for is spelt out, and so takes the room of its spelling."""
    if sign in EMS or "\\" in (spelt := escaping.latex(sign)):
        return EMS.get(sign, OTHER)
    return sum(EMS.get(letter, OTHER) for letter in spelt)


def _wrapped(cells: Sequence[str], limit: int, word_limit: int) -> Column:
    """A header wraps sooner than the cells below it, since that costs only one line."""

    def lines(cell: str, limit: int) -> list[str]:
        if len(cell) <= limit:
            return [cell]
        longest = min(max(map(len, cell.split()), default=0), word_limit)
        return wrap(cell, max(limit, longest), break_on_hyphens=False)

    header, *body = cells
    parts = [lines(header, min(limit, max([1 + limit // 4, *map(len, body)])))]
    parts += [lines(cell, limit) for cell in body]
    width = max(sum(map(_ems, line)) for cell in parts for line in cell) + GAP
    return Column([list(map(escaping.latex, cell)) for cell in parts], width)


def _blocks(columns: list[Column]) -> list[Block]:
    """The fewest runs of columns that fit across the page, evenly filled, each led by the first."""

    def within(width: int) -> list[Block]:
        blocks = [columns[:1]]
        for column in columns[1:]:
            if len(blocks[-1]) > 1 and _width([*blocks[-1], column]) > width:
                blocks.append(columns[:1])
            blocks[-1].append(column)
        return blocks

    return min(map(within, range(WIDTH // 2, WIDTH + 1)), key=len)


def _width(block: Block) -> float:
    return sum(column.width for column in block) + INDENT


def _rows(block: Block) -> list[list[tuple[str, ...]]]:
    """The header and each row, as its lines."""
    cells = zip(*(column.cells for column in block), strict=True)
    return [list(zip_longest(*row, fillvalue="")) for row in cells]


def _height(block: Block) -> int:
    return sum(map(len, _rows(block))) + 1


def _pages(block: Block) -> Iterator[Block]:
    """Runs of rows that fit down the page, each under the header."""
    header, *heights = [len(row) for row in _rows(block)] or [0]
    starts, used = [1], header
    for k, height in enumerate(heights, 1):
        if used + height > LINES and k > starts[-1]:
            starts.append(k)
            used = header
        used += height
    for start, stop in zip_longest(starts, starts[1:]):
        yield [Column([cells[0], *cells[start:stop]], width) for cells, width in block]


def _tabular(block: Block) -> str:
    header, *body = ([" & ".join(line) + r" \\" for line in row] for row in _rows(block))
    body = [[first, *(r"\ \ " + line for line in rest)] for first, *rest in body]
    opening = rf"\begin{{tabular}}{{l{'r' * (len(block) - 1)}}}"
    lines = opening, r"\hline", *header, r"\hline", *chain(*body), r"\hline", r"\end{tabular}"
    return "\n".join(lines)


def _float(caption: str, blocks: list[Block]) -> str:
    lines = (
        r"\begin{table}[htbp]",
        rf"\caption{{{caption}}}",
        rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{GAP / 2}em}}\smallskip",
        "\n\\par\\medskip\n".join(_tabular(block) for block in blocks if block),
        r"\end{table}",
    )
    return "\n".join(lines) + "\n"
