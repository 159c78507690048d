"""The page is built from saved values, and from the results of version 0.1.0."""

import html
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from lab.experiments import catalogue
from lab.experiments._catalogue import TOUR
from lab.report import Result, Table
from lab.report.pictures import Layout
from lab.report.summary import Summary
from lab.report.web.migration import summary_from_markdown

RELEASED = Path(__file__).with_name("released")
RESULTS = Path(__file__).parents[2] / "results"
AWKWARD = r"<b>a|b</b> *c* _d_ `e` \| &amp; $f$ [g](h) цена" + "\\"


@pytest.fixture
def page(command):
    def write(folder):
        command("report", "--out", folder)
        return (folder / "index.html").read_text(encoding="utf-8")

    return write


@pytest.fixture
def saved(tmp_path):
    frame = pd.DataFrame({AWKWARD: [AWKWARD, "", "two\nlines"], "x": ["1.0*", None, 0.123456]})
    tables = [Table("", frame[:0]), Table("Key: a caption.", frame), Table(AWKWARD, frame[1:])]
    Result(frame, f"# {AWKWARD}", tables, Figure()).save(tmp_path, "rank", "Why?", "lab run rank")
    return tmp_path


def test_the_page_does_not_read_the_markdown_and_text_stays_text(saved, page):
    whole = page(saved)
    (saved / "rank.md").write_text("My own notes.", encoding="utf-8")
    assert page(saved) == whole
    assert "<b>a" not in whole
    assert html.unescape(whole).count(AWKWARD) == 6  # a finding, a caption, 3 headers, a cell
    assert "<td>two lines</td><td>0.1235</td>" in whole


def test_the_migration_recovers_every_value(saved):
    assert summary_from_markdown(saved / "rank.md") == Summary.read(saved / "rank.summary.json")


def test_the_problem_precedes_the_finding_and_a_listing_keeps_its_columns(tmp_path, page):
    listing = f"\nline   digits\n  1\t{AWKWARD}\x1b\n\n```</pre>\n"
    result = Result(
        pd.DataFrame(), "Found.", [], Figure(), problem=f"Given\n  {AWKWARD}", listing=listing
    )
    result.save(tmp_path, "rank", "Why?", "lab run rank")
    kept = ["line   digits", f"  1     {AWKWARD}", "", "```</pre>"]
    text, markdown = page(tmp_path), (tmp_path / "rank.md").read_text(encoding="utf-8")
    assert "<b>a" not in text
    assert html.unescape(re.search("<pre.*?>(.*?)</pre>", text, re.DOTALL)[1]).split("\n") == kept
    assert "\n".join(line and f"    {line}" for line in kept) in markdown
    assert html.unescape(text).index(f"Given {AWKWARD}") < html.unescape(text).index("Found.")
    assert markdown.index("Given \\<b>") < markdown.index("Found.")


def test_a_caption_is_mathematics_only_when_asked(tmp_path, page):
    caption, frame = r"<i>\$5 $\kappa^2 < \text{<u>}$", pd.DataFrame({"$n$": [1]})
    tables = [Table(caption, frame, math=True), Table(caption, frame)]
    Result(frame, "", tables, Figure()).save(tmp_path, "rank", "Why?", "lab run rank")
    asked, plain = re.findall('<p class="caption">(.*)</p>', page(tmp_path))
    assert asked.startswith("&lt;i&gt;$5 <math")
    assert "<msup><mi>κ</mi><mn>2</mn></msup>" in asked
    assert "<u>" not in asked
    assert (html.unescape(plain), "<" in plain) == (caption, False)
    assert tables[0].markdown().startswith(r"\<i>\$5 $\kappa^2 < \text{<u>}$")


def test_the_contents_list_questions_and_mark_those_not_run(saved, page):
    items = dict(re.findall(r'<li><a href="#(\w+)">(.*?)</li>', page(saved), re.DOTALL))
    for name, entry in catalogue().items():
        assert html.unescape(items[name]).startswith(entry.question)
        assert ("not run" in items[name]) == (name != "rank")
    assert not any(catalogue()[name].needs_data for name in TOUR)


def test_a_picture_knows_its_panels_and_the_entries_of_its_legend(tmp_path):
    figure = Figure((12, 8), layout="constrained")
    (left, right), (lower, bare) = figure.subplots(2, 2)
    left.plot([1, 2], "r", label="red")
    right.twinx().plot([1, 2], "b", label="blue")
    bare.set_yticklabels([])
    figure.legend(loc="outside lower center", ncols=2)
    figure.suptitle("Both")
    Result(pd.DataFrame(), "", [], figure).save(tmp_path, "a", "Why?", "")
    layout, pixels = Layout.read(tmp_path / "a.png"), imread(tmp_path / "a.png")[..., :3]

    def colours(x, y, width, height):
        found = pixels[y : y + height, x : x + width].reshape(-1, 3).tolist()
        return [1, 0, 0] in found, [0, 0, 1] in found

    red, blue, neither = (True, False), (False, True), (False, False)
    assert [colours(*box) for box in layout.panels] == [red, blue, neither]
    assert [colours(*box) for box in layout.keys] == [red, blue]
    assert layout.titles == ["Both"]
    assert layout.panels[2][2] > lower.bbox.width + bare.bbox.width


def test_a_released_folder_gives_the_whole_page_and_is_left_as_it_was(tmp_path, page):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    text = page(tmp_path)
    assert text.count("Not run yet") == len(catalogue()) - 2
    assert (text.count("<table "), text.count("<td>")) == (3, 4 * 5 + 2 * 9 * 10)
    for part in (
        "only the SVD sees that Kahan's matrix is nearly singular.</p>",
        "Correct digits of the slope in dec6.",
        "<td>Kahan, n = 100, c = 0.2</td><td>float64</td><td>svd</td><td>3.6781e-09</td>",
        "Key: * truncated to a lower rank; — rank: storing the data lowered its rank;",
        "<code>lab run x0 --points 9 --format float32,dec6 --out ",
        *(f'"{n}.{kind}"' for n in ("rank", "x0") for kind in ("csv", "tex", "pdf", "png")),
    ):
        assert part in html.unescape(text)
    (sliders,) = re.findall('<script type="application/json">(.*)</script>', text)
    assert json.loads(sliders) == json.loads((RELEASED / "x0.json").read_bytes())
    for path in RELEASED.iterdir():
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()


def test_a_fresh_clone_shows_the_results_that_need_outside_data(tmp_path, page):
    for name in (name for name, entry in catalogue().items() if entry.needs_data):
        for path in RESULTS.glob(f"{name}.summary.json"):
            shutil.copy(path, tmp_path)
    text = page(tmp_path)
    assert "<td>Filip</td>" in text
    assert "lab run nist --data FOLDER --out" in text
    assert "https://www.itl.nist.gov/" in text
    assert "--data PATH" not in text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x0.md", b"My notes"),
        ("x0.md", b"\xff"),
        ("x0.summary.json", b'{"finding": "cut sh'),
        ("x0.summary.json", b"{}"),
        ("x0.summary.json", b"[]"),
    ],
)
def test_a_damaged_result_is_named_in_one_line(name, content, command, tmp_path):
    (tmp_path / name).write_bytes(content)
    (line,) = command("report", "--out", tmp_path, status=1).output.splitlines()
    assert "run x0 again" in line
