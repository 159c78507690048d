"""Every example in the README and the manual runs, and every link leads somewhere."""

import doctest
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pages
def test_the_examples_run_and_print_what_is_shown(page, command, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "manual"}
    for language, code in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs
        elif language == "sh":
            for line in code.splitlines():
                assert command(*shlex.split(line, comments=True)[1:]).output
        elif "@experiment" in code:
            Path("hilbert.py").write_text(code)
            monkeypatch.setattr(sys, "argv", ["hilbert.py"])
            with pytest.raises(SystemExit, match="0"):
                runpy.run_path("hilbert.py", run_name="__main__")
            assert Path("results/hilbert.md").exists()
        else:
            path = tmp_path / f"block{len(code)}.py"
            path.write_text(code, encoding="utf-8")
            exec(compile(code, str(path), "exec"), names)


def anchors(page):
    headings = re.findall("^#+ (.*)", EXAMPLE.sub("", page.read_text(encoding="utf-8")), re.M)
    slugs = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    return {f"{slug}-{n}" if (n := slugs[:k].count(slug)) else slug for k, slug in enumerate(slugs)}


@pages
def test_links_lead_somewhere(page):
    text = EXAMPLE.sub("", page.read_text(encoding="utf-8"))
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("tool", ["reference", "notebook"])
def test_what_is_generated_is_current(tool):
    names = runpy.run_path(str(ROOT / f"docs/tools/{tool}.py"))
    assert names["TARGET"].read_text(encoding="utf-8") == names["page"](), "Stale: run make docs"
