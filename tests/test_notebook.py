"""The tutorial's notebook runs in Jupyter's own kernel."""

import doctest

import nbclient
import nbformat
from test_manual import EXAMPLE, ROOT


def test_the_notebook_prints_what_the_tutorial_shows_and_draws_its_plot(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", 4)
    nbformat.validate(notebook)
    nbclient.execute(notebook, cwd=ROOT / "docs")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    *texts, plot = (output for output in outputs if output.get("name") != "stderr")
    printed = " ".join(each.get("text") or each.data["text/plain"] for each in texts)
    blocks = EXAMPLE.findall((ROOT / "docs/tutorial.md").read_text(encoding="utf-8"))
    examples = (each for _, code in blocks for each in doctest.DocTestParser().get_examples(code))
    assert printed.split() == " ".join(example.want for example in examples).split()
    assert "image/png" in plot.data
