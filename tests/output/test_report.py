import csv
import json
import shutil

import numpy as np
import pytest
from support.blobs import BlobRunner, scene
from support.flights import drone_photo

import skyspeck
from skyspeck.core.card import Card
from skyspeck.output.table import text_cell

MARKUP, FORMULA = '</script><img src=x onerror="document.title=1">$data', "=1+1"


class GradedBlobs(BlobRunner):
    """Red scores 0.9, green 0.72 and blue 0.45, each from one cell."""

    def __call__(self, images):
        boxes, scores = super().__call__(images)
        return boxes, scores * np.float32([1, 0.8, 0.5])


def surveyed(folder, pixels, name="a.jpg"):
    model = GradedBlobs(Card("blobs", ("car", MARKUP, FORMULA)))
    return skyspeck.survey(
        drone_photo(folder / name, pixels), model=model, scale=1, out=folder / "out"
    ).folder


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    boxes = [(x, 160, x + 20, 200) for x in (230, 40, 100, 160, 300, 360)]
    return surveyed(tmp_path_factory.mktemp("few"), scene(480, 360, boxes, [0, 0, 0, 1, 1, 2]), "车 & é.jpg")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser):
    """Opens a report. The page must raise no error and ask for nothing outside itself."""
    page, faults = browser.new_page(offline=True, viewport={"width": 1400, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda asked: asked.url.endswith("report.html") or faults.append(asked.url))
    yield lambda folder: page.goto((folder / "report.html").as_uri()) and page
    page.close()
    assert not faults


def saved(page, button):
    with page.expect_download() as download:
        page.click(button)
    return download.value.path().read_text("utf-8")


def test_counts_and_filters_with_names_shown_as_text(show, results):
    page = show(results)
    assert page.locator("#classes span").all_inner_texts() == ["car", MARKUP, FORMULA]
    assert page.locator("#classes b").all_inner_texts() == ["3", "2", "1"]
    assert page.title().startswith("车 & é.jpg")
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 6
    page.fill("#confidence", "0.5")
    assert page.inner_text("#total") == "5"
    page.uncheck("#classes input >> nth=0")
    assert (page.inner_text("#total"), page.locator(".card").count()) == ("2", 2)


def test_rejecting_and_saving(show, results):
    page = show(results)
    features = json.loads((results / "objects.geojson").read_text("utf-8"))["features"]
    page.click("#map")  # the first car is in the middle of the photo
    assert "car" in page.inner_text("#facts")
    page.keyboard.press("x")
    page.reload()
    assert page.inner_text("#total") == "5"
    kept = json.loads(saved(page, "#save-geojson"))["features"]
    (lost,) = [feature for feature in features if feature not in kept]
    assert len(kept) == 5 and lost["geometry"]["coordinates"] == pytest.approx([10, 60])
    rows = csv.DictReader(saved(page, "#save-csv").splitlines())
    assert {row["class"] for row in rows} == {"car", MARKUP, text_cell(FORMULA)}
    page.click(".card.rejected button")
    assert page.inner_text("#total") == "6"


def test_a_report_of_nothing(show, tmp_path):
    assert show(surveyed(tmp_path, None)).inner_text("#total") == "0"


def test_ten_thousand_objects_make_few_elements(show, tmp_path):
    boxes = [(x, y, x + 8, y + 8) for x in range(8, 1600, 16) for y in range(8, 1600, 16)]
    page = show(surveyed(tmp_path, scene(1608, 1608, boxes)))
    assert page.inner_text("#total") == "10,000"
    page.evaluate("document.getElementById('gallery').scrollTop = 1e9")
    page.wait_for_selector(".card[style*='top: 4332']")
    assert page.locator("*").count() < 500
