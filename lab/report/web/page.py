"""One offline page with every result in a folder, built from the values that experiments save."""

import html
import json
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import tostring

from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape
from PIL import UnidentifiedImageError

from lab.files import write_whole
from lab.report import escaping
from lab.report.pictures import Layout
from lab.report.summary import SUFFIX, Summary, TextTable
from lab.report.web.migration import summary_from_markdown

DOWNLOADS = {"csv": "CSV", "tex": "LaTeX", "pdf": "PDF"}


class Heading(NamedTuple):
    """What the page says of an experiment, whether or not it has been run."""

    name: str
    question: str
    chapter: str
    topic: str  # a sentence on the chapter
    section: str
    on_tour: bool  # whether the short way through visits it
    command: str  # what runs it, if it has not been run
    source: str  # where to get its data


def _section(folder: Path, heading: Heading) -> dict[str, object]:
    name = heading.name
    ends = SUFFIX, ".md", ".json", ".png"
    saved, markdown, sliders, plot = (folder / f"{name}{end}" for end in ends)
    if not (saved.is_file() or markdown.is_file()):
        return heading._asdict()
    try:
        summary = Summary.read(saved) if saved.is_file() else summary_from_markdown(markdown)
        explorer = json.loads(sliders.read_bytes()) if sliders.is_file() else None
        layout = Layout.read(plot) if plot.is_file() else None
    except (KeyError, TypeError, ValueError, UnidentifiedImageError):
        raise ValueError(
            f"{folder / name}.* is damaged, or was not written by `lab run`; run {name} again"
        ) from None
    return heading._asdict() | {
        "summary": summary,
        "explorer": explorer,
        "command": summary.command,
        "plot": layout,
        "files": {
            kind: label
            for kind, label in DOWNLOADS.items()
            if (folder / f"{name}.{kind}").is_file()
        },
    }


def _caption(table: TextTable) -> str:
    if not table.math:
        return table.caption
    return Markup(escaping.around_math(table.caption, escape, _mathml))


def _mathml(formula: str) -> str:
    """The converter leaves its text unescaped, with character references in it."""
    from latex2mathml.converter import convert_to_element

    try:
        tree = convert_to_element(formula)
    except Exception:  # Its errors have no common class. LaTeX may know what it does not.
        return escape(f"${formula}$")
    for element in tree.iter():
        element.text = element.text and html.unescape(element.text)
    return tostring(tree, "unicode", short_empty_elements=False)


def _width(table: TextTable, wrapped: bool) -> int:
    """In characters, with or without wrapping at every space. On paper it sets the type's size."""
    columns = zip(table.columns, *table.rows, strict=True)
    lines = (" ".join(cells).split() if wrapped else cells for cells in columns)
    return sum(max(map(len, each), default=0) + 2 for each in lines) or 1


def write_page(folder: Path, headings: Iterable[Heading]) -> Path:
    """Write index.html, with a section for each heading."""
    environment = Environment(
        loader=PackageLoader("lab.report.web"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {"caption": _caption, "width": _width}
    sections = [_section(folder, heading) for heading in headings]
    page = environment.get_template("page.html").render(
        sections=sections, folder=shlex.quote(folder.as_posix())
    )
    write_whole(folder, {"index.html": page})
    return folder / "index.html"
