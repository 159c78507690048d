"""One offline page with every result in a folder, built from the values that experiments save."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader

from lab.files import write_whole
from lab.report.migration import summary_from_markdown
from lab.report.summary import SUFFIX, Summary

DOWNLOADS = {"csv": "CSV", "tex": "LaTeX", "pdf": "PDF"}


class Heading(NamedTuple):
    """What the page says of an experiment, whether or not it has been run."""

    name: str
    question: str
    chapter: str
    section: str
    needs_data: bool


def _section(folder: Path, heading: Heading) -> dict[str, object]:
    name = heading.name
    saved, markdown, sliders = (folder / f"{name}{end}" for end in (SUFFIX, ".md", ".json"))
    if not (saved.is_file() or markdown.is_file()):
        return heading._asdict()
    try:
        summary = Summary.read(saved) if saved.is_file() else summary_from_markdown(markdown)
        explorer = json.loads(sliders.read_bytes()) if sliders.is_file() else None
    except (KeyError, TypeError, ValueError):
        raise ValueError(
            f"{folder / name}.* is damaged, or was not written by `lab run`; run {name} again"
        ) from None
    return heading._asdict() | {
        "summary": summary,
        "explorer": explorer,
        "plot": (folder / f"{name}.png").is_file(),
        "files": {
            kind: label
            for kind, label in DOWNLOADS.items()
            if (folder / f"{name}.{kind}").is_file()
        },
    }


def write_page(folder: Path, headings: Iterable[Heading]) -> Path:
    """Write index.html, with a section for each heading."""
    environment = Environment(
        loader=PackageLoader("lab.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    sections = [_section(folder, heading) for heading in headings]
    write_whole(
        folder, {"index.html": environment.get_template("page.html").render(sections=sections)}
    )
    return folder / "index.html"
