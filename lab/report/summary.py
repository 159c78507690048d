"""What the page shows of a result, as plain values. It is saved as NAME.summary.json."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

SUFFIX = ".summary.json"


@dataclass
class TextTable:
    caption: str
    columns: list[str]
    rows: list[list[str]]
    key: str = ""  # the meaning of the marks in its cells
    math: bool = False  # whether the caption has formulas between dollar signs


@dataclass
class Summary:
    finding: str
    tables: list[TextTable]
    command: str
    problem: str = ""
    listing: str = ""

    def json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False) + "\n"

    @classmethod
    def read(cls, path: Path) -> Self:
        saved = json.loads(path.read_bytes())
        tables = [TextTable(**table) for table in saved["tables"]]
        return cls(**saved | {"tables": tables})
