import shutil

import pytest
from playwright.sync_api import sync_playwright

import kappa_cli

pytestmark = pytest.mark.slow

QUIET = (
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
)  # fmt: skip
A4_TEXT_PX = 680


@pytest.fixture(scope="module")
def opened(request, tmp_path_factory):
    """The page, away from its folder, and everything that it asked for or complained of."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    alone = shutil.copy(
        request.getfixturevalue("hostile_page"), tmp_path_factory.mktemp("alone") / "page.html"
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page, events = browser.new_page(offline=True), []
        page.on("request", lambda asked: asked.url == alone.as_uri() or events.append(asked.url))
        for event in ("console", "dialog", "pageerror"):
            page.on(event, lambda found: events.append(found))
        page.goto(alone.as_uri())
        for summary in page.locator("details:not([open]) > summary").element_handles():
            summary.click()
        yield page, events
        browser.close()


def test_the_page_asks_for_nothing_and_every_image_shows(opened):
    page, events = opened
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == 10 + 5
    assert min(widths) > 600
    assert events == []


def test_hostile_labels_are_text(opened, hostile_names):
    page, _ = opened
    assert page.locator("script, img:not([src^='data:']), link[rel=stylesheet]").count() == 0
    for name in hostile_names:
        for section in ("#findings", "#classical", "#data", "#methods"):
            assert name in page.inner_text(section)
    assert hostile_names[1].upper() in page.inner_text("#table1")
    assert "</h4><script>alert(2)</script>" in page.inner_text(".gallery")
    assert page.inner_text(".note").endswith('href="other.css"> {{ 7 * 7 }}')


@pytest.mark.parametrize(("media", "width"), [("screen", 320), ("screen", 1280), ("print", A4_TEXT_PX)])
def test_nothing_runs_off_the_page(opened, media, width):
    page, _ = opened
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.emulate_media(media="screen")


def test_the_numbers_are_the_runs(opened, hostile):
    page, _ = opened
    run = kappa_cli.load_run(hostile)
    pooled = run.derived("kappa").query("method == 'robust' and quantity == 'kappa' and kind == 'pooled'")
    shown = page.locator("#findings td").first.inner_text().split()[0]
    assert float(shown) == pytest.approx(pooled["q50"].iloc[0], abs=0.005)
    classical = page.locator("#classical tr", has_text="Cohen's kappa").locator("td").first.inner_text()
    assert float(classical) == pytest.approx(run.inspection.pooled[0].kappa, abs=0.0005)
    assert page.locator("#table1 th[scope=colgroup]").count() == 4
