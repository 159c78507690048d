"""One offline page with every result in a folder, built from the files that experiments save."""

import json
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from markdown_it import MarkdownIt

from lab.files import write_whole

DOWNLOADS = {"csv": "CSV", "tex": "LaTeX", "pdf": "PDF"}


def _section(folder: Path, entry: Any) -> dict[str, Any]:
    """The Markdown holds, in order: a title, the finding, the plot, tables, and the command."""
    section: dict[str, Any] = {"entry": entry, "files": {}, "explorer": None}
    path = folder / f"{entry.name}.md"
    if not path.is_file():
        return section
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    blocks = path.read_text(encoding="utf-8").strip().split("\n\n")
    if len(blocks) < 6 or blocks[-2] != "Made by:":
        raise ValueError(f"{path} was not written by `lab run`; run {entry.name} again")
    tables: list[dict[str, str]] = []
    for before, block in pairwise(blocks[2:-2]):
        if block.startswith("|"):
            tables.append(
                {"caption": markdown.renderInline(before), "body": markdown.render(block)}
            )
        elif block.startswith("Key: ") and tables:
            tables[-1]["key"] = markdown.renderInline(block)
    if (sliders := path.with_suffix(".json")).is_file():
        section["explorer"] = json.loads(sliders.read_bytes())
    return section | {
        "finding": markdown.renderInline(blocks[1]),
        "plot": path.with_suffix(".png").is_file(),
        "tables": tables,
        "command": blocks[-1].strip(),
        "files": {
            kind: label
            for kind, label in DOWNLOADS.items()
            if path.with_suffix(f".{kind}").is_file()
        },
    }


def write_page(folder: Path, entries: Iterable[Any]) -> Path:
    """Write index.html for the experiments in `entries`, whether or not they have been run."""
    environment = Environment(
        loader=PackageLoader("lab.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    sections = [_section(folder, entry) for entry in entries]
    write_whole(
        folder, {"index.html": environment.get_template("page.html").render(sections=sections)}
    )
    return folder / "index.html"
