"""What an experiment produces, and the files it becomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from lab.files import write_whole
from lab.report import escaping
from lab.report.explorers import Explorer
from lab.report.tables import Table


@dataclass
class Result:
    data: pd.DataFrame  # tidy: one row for each measurement
    finding: str
    tables: Sequence[Table]
    figure: Figure
    explorer: Explorer | None = None

    def save(self, folder: Path, name: str, question: str, command: str) -> None:
        """Write NAME.csv, .md, .tex, .png and .pdf, and .json if there are sliders."""
        finding = " ".join(self.finding.split())
        paragraphs = [
            f"# {escaping.markdown(question)}",
            escaping.markdown(finding),
            f"![The plot of {name}]({name}.png)",
            *(table.markdown() for table in self.tables),
            f"Made by:\n\n    {escaping.one_line(command)}",
        ]
        data = self.data.astype(object).map(escaping.csv).rename(columns=escaping.csv)
        contents: dict[str, str | bytes] = {
            f"{name}.csv": data.to_csv(index=False, lineterminator="\n"),
            f"{name}.md": "\n\n".join(paragraphs) + "\n",
            f"{name}.tex": "\n".join(table.latex() for table in self.tables),
        }
        if self.explorer:
            contents[f"{name}.json"] = self.explorer.json()
        for kind, stamp in ("png", "Software"), ("pdf", "CreationDate"):
            image = BytesIO()
            self.figure.savefig(image, format=kind, dpi=120, metadata={stamp: None})
            self.figure.set_layout_engine("none")  # Once is enough, and it is slow.
            contents[f"{name}.{kind}"] = image.getvalue()
        write_whole(folder, contents)
