"""The page in a real browser. `make test-browser` runs these, and keeps screenshots in build/."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

from lab.report import Result, Table
from lab.report.explorers import Axis, Explorer, Slider

pytestmark = pytest.mark.browser
RESULTS = Path(os.environ.get("LAB_RESULTS", "results")).resolve()
SCREENSHOTS = Path("build/screenshots")
A4_TEXT = 680  # pixels between margins of 15 mm
FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
# For each figure: keys for each slider, and what the lectures say must then be shown.
FIGURES = {
    "x0": ([["ArrowRight"] * 20, []], {"sums": "— breakdown", "mgs": "7.2"}),
    "delta": ([[], ["ArrowRight"] * 6], {"rank": "2", "b₁": "0.4972"}),
    "losses": (
        [["Home", *["ArrowRight"] * 10], ["End"]],
        {"best by squared loss": "4", "best by absolute loss": "3"},
    ),
    "step_size": ([["End", *["ArrowLeft"] * 4], []], {"x": "61.92"}),
}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    assert path, "install Chromium, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture(params=[(1280, 720), (375, 667)], ids=["projector", "phone"])
def page(browser, request):
    width, height = request.param
    page = browser.new_page(viewport={"width": width, "height": height}, offline=True)
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("requestfailed", lambda request: trouble.append(request.url))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))
    page.goto((RESULTS / "index.html").as_uri())
    yield page
    page.close()
    assert trouble == []


def test_the_page_fits_the_screen_and_its_links_lead_somewhere(page):
    width = page.viewport_size["width"]
    page.screenshot(path=SCREENSHOTS / f"top-{width}.png")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for link in page.evaluate("[...document.links].map(a => a.getAttribute('href'))"):
        if link.startswith("#"):
            assert page.locator(link).count()
        elif not link.startswith("https:"):
            assert (RESULTS / link).exists()


@pytest.mark.parametrize("name", FIGURES)
def test_the_sliders_work_by_keyboard_and_show_the_lectures_values(page, name):
    figure, (presses, expected) = page.locator(f"#{name} .explorer"), FIGURES[name]
    before = figure.locator("svg").first.inner_html()
    figure.locator("input").first.focus()
    for keys in presses:
        for key in [*keys, "Tab"]:
            page.keyboard.press(key)
    shown = dict(
        zip(
            figure.locator("dt").all_inner_texts(),
            figure.locator("dd").all_inner_texts(),
            strict=True,
        )
    )
    figure.screenshot(path=SCREENSHOTS / f"{name}-{page.viewport_size['width']}.png")
    assert {key: shown[key] for key in expected} == expected
    assert figure.locator("svg").first.inner_html() != before


@pytest.fixture
def own(page, command, tmp_path):
    """The page of a folder with one result: a very wide table, a listing and two sliders."""
    frame = pd.DataFrame({f"column_{k}": ["-1.234e-05"] for k in range(16)})
    sliders = Slider("x", [10 ** (k / 20) for k in range(81)]), Slider("top", [3, 16])
    axes = Axis("x", 0, 1), lambda x, top: Axis("y", 0, top)
    explorer = Explorer("Move", sliders, *axes, lambda x, top: ([], {}))
    tables = [Table("Wide.", frame)] * 2
    result = Result(frame, "", tables, Figure(), explorer, listing="0123456789" * 8)
    result.save(tmp_path, "x0", "Why?", "lab run x0")
    command("report", "--out", tmp_path)
    page.goto((tmp_path / "index.html").as_uri())
    return page


def test_a_slider_and_its_figure_fit_on_one_screen(page):
    for figure in page.locator(".explorer").all():
        top = figure.locator("svg").first.bounding_box()["y"]
        for part in figure.locator("svg, input").all():
            box = part.bounding_box()
            assert box["y"] + box["height"] - top < page.viewport_size["height"]


def test_a_slider_steps_snaps_rescales_and_is_kept_in_the_address(own):
    def shown():
        return own.locator(".slider b").all_inner_texts()

    def press(name):
        own.get_by_label(name, exact=True).click()
        return shown()

    assert press("x: next") == ["1.122", "3"]
    assert press("x: next power of ten") == ["10", "3"]
    assert press("x: previous") == ["8.913", "3"]
    slider = own.get_by_label("x", exact=True)
    slider.click(position={"x": slider.bounding_box()["width"] * 0.53, "y": 8})
    assert shown() == ["100", "3"]
    slider.press("ArrowRight")
    ticks = own.locator(".explorer text[text-anchor=end]")
    assert ticks.last.text_content() == "3"
    assert press("top: next") == ["112.2", "16"]
    assert ticks.last.text_content() == "15"
    address = own.url
    own.goto("about:blank")
    own.goto(address)
    assert shown() == ["112.2", "16"]


def test_the_sliders_of_a_released_folder_still_work(page, command, tmp_path):
    shutil.copytree(Path(__file__).with_name("released"), tmp_path, dirs_exist_ok=True)
    command("report", "--out", tmp_path)
    page.goto((tmp_path / "index.html").as_uri())
    page.get_by_label("X₀: next", exact=True).click()
    assert page.locator(".slider b").all_inner_texts() == ["1e+04", "float32"]
    assert "— breakdown" in page.locator(".explorer dd").all_inner_texts()


def test_a_plot_s_text_can_be_read(page):
    scales = page.evaluate("""[
        ...[...document.images].map(img => img.width / img.naturalWidth * img.checkVisibility()),
        ...[...document.querySelectorAll(".pieces svg")].map(
            svg => svg.getBoundingClientRect().width / svg.viewBox.baseVal.width),
    ].filter(Boolean)""")
    assert len(scales) >= page.locator("img").count() > 0
    assert min(scales) * 20 > 9  # 12 pt is 20 pixels of a picture.


def test_a_wide_table_keeps_its_first_column_in_view(own):
    first = own.locator("td").first
    before = first.bounding_box()["x"]
    assert own.locator(".table .scroll").first.evaluate("e => (e.scrollBy(999, 0), e.scrollLeft)")
    assert first.bounding_box()["x"] == before


def cut_on_paper(page):
    """The tables, listings and plots that are hidden or reach past the margin."""
    page.set_viewport_size({"width": A4_TEXT, "height": 1000})
    page.emulate_media(media="print")
    return page.evaluate("""[...document.querySelectorAll("table, pre, img, code")].filter(
        e => !e.checkVisibility() || e.getBoundingClientRect().left + e.scrollWidth > innerWidth + 1
    ).map(e => e.outerHTML.slice(0, 200))""")


def test_every_result_prints_whole_on_a4(page):
    assert page.locator("details table").count()
    assert cut_on_paper(page) == []
    sizes = page.locator("table").evaluate_all(
        "all => all.map(e => parseFloat(getComputedStyle(e).fontSize))"
    )
    assert round(min(sizes) * 3 / 4, 2) >= 7  # points


def test_a_very_wide_table_shrinks_to_fit_on_a4(own):
    assert cut_on_paper(own) == []


def test_the_pages_own_commands_update_that_page_wherever_it_has_moved(browser, command, tmp_path):
    def follow():
        page.goto((folder / "index.html").as_uri())
        for line in page.locator("#worked_qr code").all_inner_texts():
            subprocess.run(line, shell=True, check=True, cwd=elsewhere, env=environment)
        page.reload()

    command("report", "--out", tmp_path / "first")
    folder, elsewhere = (tmp_path / "first").rename(tmp_path / "Ann's $κ 100%"), tmp_path / "home"
    elsewhere.mkdir()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    page, environment = browser.new_page(offline=True), os.environ | {"PATH": path}
    follow()
    assert page.locator("#worked_qr table").count()
    (folder / "worked_qr.csv").unlink()
    follow()
    assert (folder / "worked_qr.csv").exists()
    assert set(tmp_path.iterdir()) == {folder, elsewhere}
    assert list(elsewhere.iterdir()) == []
