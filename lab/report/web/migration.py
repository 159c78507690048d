"""Version 0.1.0 saved no summary, so a result of that age gets one from its Markdown."""

import re
from pathlib import Path

from lab.report.summary import Summary, TextTable


def summary_from_markdown(path: Path) -> Summary:
    """Its paragraphs are a title, the finding, the plot, tables, "Made by:" and the command."""
    _, finding, _, *body, made_by, command = path.read_text(encoding="utf-8").split("\n\n")
    if made_by != "Made by:":
        raise ValueError("no command")
    tables = []
    while body:
        caption, grid, *body = body
        columns, _, *rows = map(_cells, grid.splitlines())
        # A paragraph that starts like a key is a caption all the same if a table follows it.
        keyed = body and body[0].startswith("Key: ") and not "".join(body[1:2]).startswith("|")
        key = body.pop(0).removeprefix("Key: ").removesuffix(".") if keyed else ""
        tables.append(TextTable(_plain(caption), columns, rows, _plain(key)))
    return Summary(_plain(finding), tables, command.strip())


def _cells(line: str) -> list[str]:
    return [_plain(cell.strip()) for cell in re.findall(r"((?:\\.|[^\\|])+)\|", line)]


def _plain(markdown: str) -> str:
    return re.sub(r"\\(.)", r"\1", markdown)
