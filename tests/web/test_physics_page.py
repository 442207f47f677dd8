"""Calibrating and fitting on the page, with made-up frames behind a live daemon."""

import csv
import io
from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.lab import Lab
from tests.made_up_shots import Detector, exponential
from tests.running import Service

ENERGIES = (0.2, 0.3, 0.45, 0.7, 1.1, 1.6, 2.2, 3, 4, 5)


@pytest.fixture
def service(tmp_path):
    """A series in which c2.2 was entered as 3.5 MeV, and a shot."""
    service, detector, rng = Service(tmp_path), Detector(look=0.35), np.random.default_rng(0)
    service.capture.rmdir()
    with closing(Lab(tmp_path)) as lab:
        lab.restart(optics={"um_per_px": 0.2})
        chips = {f"s/c{mev}": detector.beam(rng, mev, frames=5) for mev in ENERGIES}
        chips["shots/one?"] = detector.shot(rng, exponential(1, 0, 3.5), 900, 15)
        for name, chip in chips.items():
            lab.burst(f"{name}/burst1", readings=[view.reading for view in chip.views])
            lab.describe(name, **chip.details.model_dump(exclude_none=True))
        lab.describe("s/c2.2", energy_mev=3.5)
    yield service.start()
    service.stop()
    assert "Traceback" not in service.log, service.log


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value


def test_a_chip_that_does_not_belong_is_settled_and_a_calibration_is_retired_and_imported(page, service):
    page.goto(f"{service.url}/#/physics/s")
    expect(page.locator("#curve")).to_contain_text("s/c2.2 does not belong")
    expect(page.get_by_role("button", name="Freeze")).to_have_count(0)
    assert service.http.post("/api/calibrations", json={"series": "s", "name": "may"}).is_client_error
    page.get_by_role("button", name="Leave it out").click()
    page.get_by_role("button", name="Freeze").click()
    page.get_by_label("under the name").fill("may")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="may").click()
    file = downloaded(page, "calibration.json").path()
    assert downloaded(page, "calibration.pdf").path().read_bytes().startswith(b"%PDF")
    page.get_by_role("button", name="Retire").click()
    expect(page.get_by_role("button", name="Bring back")).to_be_visible()
    page.get_by_role("button", name="Add from a file").click()
    page.get_by_label("Calibration file").set_input_files(file)
    page.get_by_label("Name", exact=True).fill("copy")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="copy")).to_be_visible()
    assert service.get("/api/calibrations") == {"calibrations": ["copy"], "retired": ["may"]}


def test_choices_and_dragged_cuts_stay_in_the_address_and_are_named_in_downloads(page, service):
    service.post("/api/chip/details?id=s/c2.2", energy_mev=2.2)
    service.post("/api/calibrations", series="s", name="may")
    page.goto(f"{service.url}/#/spectrum/shots%2Fone%3F")
    expect(page.locator("#spectrum")).to_contain_text("Goodness of fit")
    service.post("/api/calibrations", series="s", name="june")

    edge = page.get_by_role("slider", name="Smallest radius").bounding_box()
    page.mouse.move(edge["x"] + edge["width"] / 2, edge["y"] + 100)
    page.mouse.down()
    page.mouse.move(edge["x"] + 200, edge["y"] + 100)
    assert page.locator("#looks .cut-away").count() > 20  # before the fit is even asked for
    page.mouse.up()
    expect(page.locator("#looks")).to_contain_text("Removed by cuts")
    page.get_by_label("Highest energy").fill("4,5")
    page.keyboard.press("Enter")
    expect(page.locator("a[href*='spectrum.csv'][href*='max_mev=4.5']")).to_be_visible()
    table = downloaded(page, "spectrum.csv")
    row = next(csv.DictReader(io.StringIO(table.path().read_text(encoding="utf-8-sig"))))
    assert (row["calibration"], row["limits"], row["cuts"][:11]) == ("may", "energy up to 4.5 MeV", "radius from")
    assert "may_energy up to 4.5 MeV" in table.suggested_filename
    assert downloaded(page, "spectrum.png").path().read_bytes().startswith(b"\x89PNG")

    page.get_by_role("link", name="Physics").click()
    page.go_back()
    expect(page.get_by_label("Calibration")).to_have_value("may")
    expect(page.get_by_label("Highest energy")).to_have_value("4.5")
    page.get_by_label("Lowest energy").fill("5")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("must be below")
