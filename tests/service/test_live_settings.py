"""The first start, and settings changed on the page."""

import stat
import sys

from pitwatch.settings import load_settings
from tests.running import eventually, pitwatch
from tests.scenes import picture, save, save_burst


def change(service, **changes):
    return service.http.post("/api/settings", json={key.replace("__", "."): value for key, value in changes.items()})


def start_bare(service, *options, **settings):
    return service.start(["--state", service.state, *options], **settings)


def test_the_first_start_opens_the_browser_and_the_next_remembers_the_folder(service, tmp_path, monkeypatch):
    visits = tmp_path / "visits"
    browser = save(tmp_path / "browser", f"#!/bin/sh\necho $1 >> {visits}".encode())
    browser.chmod(0o755)
    service.browser = browser
    monkeypatch.setenv("BROWSER", str(browser))
    save_burst(service.capture / "c", good=2)
    start_bare(service)
    eventually(lambda: visits.exists() and visits.read_text() == f"{service.url}/\n")
    assert "Welcome" in service.http.get("/").text
    assert service.http.get("/healthz").status_code == 503
    for wrong in (tmp_path / "absent", "capture", service.state, None):
        assert change(service, capture__dir=wrong and str(wrong)).status_code == 422
    change(service, capture__dir=f' "{service.capture}" ').raise_for_status()
    service.expect(good=2)

    again = pitwatch("--state", service.state)
    assert (again.returncode, len(visits.read_text().split())) == (0, 2)
    service.post("/api/stop")
    assert service.process.wait(30) == 0
    save_burst(service.capture / "c", 2, good=1)
    start_bare(service).expect(good=3)


def test_settings_apply_at_once_in_mid_burst_and_commands_see_them(service):
    service.start(burst__quiet_seconds=600)
    save_burst(service.capture / "c/burst1", good=2)
    change(service, histogram__bin_px=2, enough__pits=10, enough__frames=2, optics__um_per_px=0.25).raise_for_status()
    save_burst(service.capture / "d", 2, good=1)
    service.expect(good=3)
    chip = service.get("/api/chip", id="c")
    edges = chip["histogram"]["edges_px"]
    assert (edges[1] - edges[0], chip["enough"]["reached"], len(chip["bursts"])) == (2, True, 1)
    assert service.chips()["d"]["um_per_px"] == 0.25
    assert load_settings(state=service.state).enough.pits == 10
    change(service, enough__pits=None).raise_for_status()
    assert not service.chips()["c"]["enough"]["reached"]


def test_a_file_or_the_environment_wins_and_a_refused_change_saves_nothing(service, tmp_path):
    file = save(tmp_path / "lab.toml", b"[enough]\npits = 70")
    service.start(["run", service.capture, "--state", service.state, "--config", file], histogram__bin_px=1)
    before = service.get("/api/settings")
    assert before["fixed_by"] == {
        "capture.dir": "the command line",
        "enough.pits": f"the settings file {file}",
        "histogram.bin_px": "the environment",
    }
    for wrong in ({"enough__pits": 5}, {"optics__um_per_px": 0}, {"web__token": "x"}, {"capture__pattern": "("}):
        assert change(service, enough__frames=3, **wrong).status_code == 422
    assert service.get("/api/settings") == before


def test_a_destination_works_at_once_and_is_never_shown_again(service, webhook, tmp_path):
    service.start()
    assert service.http.post("/api/settings/destinations", json={"url": "nonsense"}).status_code == 422
    added = service.post("/api/settings/destinations", url=f" {webhook.urls[0]} ")
    service.post("/api/alerts/test")
    eventually(lambda: webhook.received)
    change(service, enough__pits=7)
    pitwatch("backup", tmp_path / "copy", "--state", service.state)
    copied = (tmp_path / "copy/settings.json").read_text()
    shown = [added, service.log, copied, *(service.get(f"/api/{path}") for path in ("settings", "alerts", "status"))]
    assert (webhook.SECRET in str(shown), "enough.pits" in copied) == (False, True)
    if sys.platform != "win32":
        assert stat.S_IMODE((service.state / "settings.json").stat().st_mode) == 0o600
    (destination,) = service.restart().get("/api/settings")["destinations"]
    assert service.post(f"/api/settings/destinations/{destination['id']}/remove")["destinations"] == []


def test_folders_and_destinations_need_the_token(service):
    service.start(web__token="word")
    for path in ("settings", "settings/folders", "settings/grouping", "settings/destinations", "stop"):
        assert service.http.post(f"/api/{path}", json={}).status_code == 401
    listing = service.http.post(
        "/api/settings/folders", json={"path": str(service.capture.parent)}, headers={"Authorization": "Bearer word"}
    )
    assert list(listing.json()["folders"]) == ["capture"]


def test_another_folder_never_blends_with_the_first_whose_results_come_back(service, tmp_path):
    save_burst(service.capture / "c", good=2)
    other = save(tmp_path / "other/c/1.png", picture("dark")).parent.parent
    change(start_bare(service), capture__dir=str(service.capture))
    service.expect(good=2)
    service.post("/api/chip/details?id=c", energy_mev=2)
    assert service.post("/api/settings/grouping", dir=str(other))["puts_aside"] == str(service.capture)
    change(service, capture__dir=str(other)).raise_for_status()
    service.expect(dark=1)
    assert service.chips()["c"]["energy_mev"] is None
    change(service, capture__dir=str(service.capture)).raise_for_status()
    service.expect(good=2)
    assert service.chips()["c"]["energy_mev"] == 2
