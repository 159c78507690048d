"""Write docs/tutorial.ipynb from docs/tutorial.md, so that the text is kept only once."""

import doctest
import json
import re
from collections.abc import Iterator
from pathlib import Path

TARGET = Path(__file__).parents[1] / "tutorial.ipynb"


def page() -> str:
    text = TARGET.with_suffix(".md").read_text(encoding="utf-8")
    cells = [
        {"cell_type": kind, "id": f"cell-{k}", "metadata": {}, "source": source.splitlines(True)}
        | ({"execution_count": None, "outputs": []} if kind == "code" else {})
        for k, (kind, source) in enumerate(_cells(text))
    ]
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook = {"cells": cells, "metadata": {"kernelspec": kernel}}
    versions = {"nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook | versions, indent=1, ensure_ascii=False) + "\n"


def _cells(text: str) -> Iterator[tuple[str, str]]:
    """A cell of code ends at each output, since a notebook shows only a cell's last value."""
    for k, part in enumerate(re.split(r"^```pycon\n(.*?)^```", text, flags=re.M | re.S)):
        if k % 2 == 0:
            if part.strip():
                yield "markdown", part.strip()
            continue
        code = ""
        for example in doctest.DocTestParser().get_examples(part):
            code += example.source
            if example.want:
                yield "code", code.rstrip()
                code = ""
        if code:
            yield "code", code.rstrip()


if __name__ == "__main__":
    TARGET.write_text(page(), encoding="utf-8", newline="\n")
