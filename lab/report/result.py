"""What an experiment produces, and the files it becomes."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from textwrap import indent

import pandas as pd
from matplotlib.figure import Figure

from lab.files import write_whole
from lab.report import escaping
from lab.report.explorers import Explorer
from lab.report.pictures import pictures
from lab.report.summary import SUFFIX, Summary
from lab.report.tables import Table


@dataclass
class Result:
    """What an experiment found: its measurements, a paragraph, tables and any figure.

    `problem` is a paragraph shown before the finding, which states the problem and defines its
    terms. `listing` is a program's output, up to 80 columns wide, shown as it is after the figure.
    """

    data: pd.DataFrame  # tidy: one row for each measurement
    finding: str
    tables: Sequence[Table]
    figure: Figure | None = None
    explorer: Explorer | None = None
    _: KW_ONLY
    problem: str = ""
    listing: str = ""

    def save(self, folder: Path, name: str, question: str, command: str) -> None:
        """Write NAME.csv, .md, .tex, .png, .pdf and .summary.json, and any sliders' .json."""
        lines = self.listing.expandtabs().strip("\n").splitlines()
        summary = Summary(
            finding=_paragraph(self.finding),
            tables=[table.as_text() for table in self.tables],
            command=escaping.one_line(command),
            problem=_paragraph(self.problem),
            listing="\n".join(escaping.one_line(line).rstrip() for line in lines),
        )
        paragraphs = [
            f"# {escaping.markdown(question)}",
            escaping.markdown(summary.problem),
            escaping.markdown(summary.finding),
            f"![The plot of {name}]({name}.png)" if self.figure else "",
            indent(summary.listing, "    "),
            *(table.markdown() for table in self.tables),
            f"Made by:\n\n    {summary.command}",
        ]
        data = self.data.astype(object).map(escaping.csv).rename(columns=escaping.csv)
        contents: dict[str, str | bytes] = {
            f"{name}.csv": data.to_csv(index=False, lineterminator="\n"),
            f"{name}.md": "\n\n".join(filter(None, paragraphs)) + "\n",
            f"{name}.tex": "\n".join(table.latex() for table in self.tables),
            f"{name}{SUFFIX}": summary.json(),
        }
        if self.explorer:
            contents[f"{name}.json"] = self.explorer.json()
        if self.figure:
            contents |= {f"{name}.{kind}": file for kind, file in pictures(self.figure).items()}
        write_whole(folder, contents)
        for kind in () if self.figure else ("png", "pdf"):  # The page would show an older run's.
            (folder / f"{name}.{kind}").unlink(missing_ok=True)


def _paragraph(text: str) -> str:
    return escaping.one_line(" ".join(text.split()))
