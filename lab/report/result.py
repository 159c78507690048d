"""What an experiment produces, and the files it becomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from lab.files import write_whole
from lab.report import escaping
from lab.report.cells import text
from lab.report.explorers import Explorer
from lab.report.summary import SUFFIX, Summary, TextTable
from lab.report.tables import Table


@dataclass
class Result:
    data: pd.DataFrame  # tidy: one row for each measurement
    finding: str
    tables: Sequence[Table]
    figure: Figure
    explorer: Explorer | None = None

    def save(self, folder: Path, name: str, question: str, command: str) -> None:
        """Write NAME.csv, .md, .tex, .png, .pdf and .summary.json, and any sliders' .json."""
        finding = escaping.one_line(" ".join(self.finding.split()))
        command = escaping.one_line(command)
        paragraphs = [
            f"# {escaping.markdown(question)}",
            escaping.markdown(finding),
            f"![The plot of {name}]({name}.png)",
            *(table.markdown() for table in self.tables),
            f"Made by:\n\n    {command}",
        ]
        data = self.data.astype(object).map(escaping.csv).rename(columns=escaping.csv)
        contents: dict[str, str | bytes] = {
            f"{name}.csv": data.to_csv(index=False, lineterminator="\n"),
            f"{name}.md": "\n\n".join(paragraphs) + "\n",
            f"{name}.tex": "\n".join(table.latex() for table in self.tables),
            f"{name}{SUFFIX}": Summary(finding, list(map(_as_text, self.tables)), command).json(),
        }
        if self.explorer:
            contents[f"{name}.json"] = self.explorer.json()
        for kind, stamp in ("png", "Software"), ("pdf", "CreationDate"):
            image = BytesIO()
            self.figure.savefig(image, format=kind, dpi=120, metadata={stamp: None})
            self.figure.set_layout_engine("none")  # Once is enough, and it is slow.
            contents[f"{name}.{kind}"] = image.getvalue()
        write_whole(folder, contents)


def _as_text(table: Table) -> TextTable:
    lines = [tuple(table.frame.columns), *table.frame.itertuples(index=False)]
    columns, *rows = ([escaping.one_line(text(cell)).strip() for cell in line] for line in lines)
    return TextTable(escaping.one_line(table.caption), columns, rows, table.key)
