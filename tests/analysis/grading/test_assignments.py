"""Each assignment's check fails its starter and passes its solution."""

import doctest
import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[3] / "docs"


def blocks(page):
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.findall(r"^```\w+\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


IMPORTS, *STARTERS = blocks("assignments.md")
SOLUTIONS = blocks("solutions.md")[1:]


@pytest.mark.parametrize("number", range(1, len(STARTERS) + 1))
def test_the_check_tells_the_starter_from_the_solution(number, tmp_path, capsys):
    starter, examples = STARTERS[number - 1], doctest.DocTestParser().get_examples
    solution = "".join(x.source for x in examples(SOLUTIONS[number - 1]))
    check, names = starter.splitlines()[-1], {"__name__": "student"}
    for code, printed in (IMPORTS + starter, "False"), (solution + check, "True"):
        (path := tmp_path / f"{printed}.py").write_text(code, encoding="utf-8")
        exec(compile(code, str(path), "exec"), names)
        assert capsys.readouterr().out.splitlines()[-1] == printed
