"""Exports, through the command and the API."""

import io
import json
import zipfile

import cv2
import numpy as np
import tifffile

from tests.running import eventually, pitwatch
from tests.scenes import save_burst, scene


def test_it_has_each_page_of_a_stack_once_the_chips_own_scale_and_what_was_missing(tmp_path):
    capture, state, out = tmp_path / "capture", tmp_path / "state", tmp_path / "out"
    save_burst(capture / "loose", 10, good=2)
    pages = [scene(verdict, seed).image for seed, verdict in enumerate(("good", "blurred", "good", "good"))]
    (capture / "stack").mkdir()
    tifffile.imwrite(capture / "stack/all.tif", np.array(pages), photometric="minisblack")
    pitwatch("run", capture, "--once", "--state", state, optics__um_per_px=0.25).check_returncode()
    (capture / "loose/010.png").unlink()
    done = pitwatch("export", "--out", out, "--state", state, optics__um_per_px=9)
    assert (done.returncode, "loose/010.png: its file is gone" in done.stderr) == (0, True)

    copies = [cv2.imread(str(file), cv2.IMREAD_UNCHANGED) for file in sorted((out / "stack/selected").glob("*all*"))]
    assert np.array_equal(copies, [pages[0], *pages[2:]])
    overlay = cv2.imread(str(min((out / "stack/overlays").glob("*.png"))))
    circled = (overlay != overlay[..., :1]).any(2)
    assert (overlay[circled] == (0, 220, 0)).all(1).sum() > 500
    assert np.abs(overlay[..., 0].astype(int) - pages[0])[~circled].max() <= 2
    record = json.loads((out / "loose/record.json").read_bytes())
    assert record["missing_pictures"] == ["loose/010.png"]
    assert record["details"]["um_per_px"] == record["settings"]["optics"]["um_per_px"] == 0.25
    assert "no pictures: loose/010.png" in (out / "loose/report.html").read_text(encoding="utf-8")


def test_the_page_never_serves_an_export_that_is_out_of_date(service):
    save_burst(service.capture / "chip", good=2)
    service.start().expect(good=2)

    def exported():
        service.post("/api/export", name="chip")
        eventually(lambda: service.get("/api/export")["state"] == "ready")
        archive = zipfile.ZipFile(io.BytesIO(service.http.get("/api/export/export.zip").content))
        return json.loads(archive.read("chip/summary.json"))

    def is_refused():
        return (service.get("/api/export")["state"], service.http.get("/api/export/export.zip").status_code) == (
            "outdated",
            409,
        )

    assert exported()["energy_mev"] is None
    service.post("/api/chip/details?id=chip", energy_mev=2)
    assert is_refused()
    assert exported()["energy_mev"] == 2
    service.post("/api/frames/1/review", verdict="blurred")
    assert is_refused()
