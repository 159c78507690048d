"""The page in a real browser. `make test-browser` runs these, and keeps screenshots in build/."""

import os
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.browser
RESULTS = Path(os.environ.get("LAB_RESULTS", "results")).resolve()
SCREENSHOTS = Path("build/screenshots")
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


@pytest.fixture(params=[1200, 375])
def page(browser, request):
    page = browser.new_page(viewport={"width": request.param, "height": 900}, offline=True)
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
        assert page.locator(link).count() if link.startswith("#") else (RESULTS / link).exists()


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
