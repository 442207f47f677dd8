"""Writes the fixture in `format_1/`: a state folder of release 0.1, and what that release published from it.

python -m tests.store.make_format_1 PATH_OF_THAT_RELEASES_PITWATCH_COMMAND
"""

import gzip
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests import running
from tests.running import Service, eventually
from tests.scenes import picture, save, save_burst

FIXTURE = Path(__file__).with_name("format_1")
FIGURES = (
    "series", "role", "energy_mev", "etch_hours", "note", "excluded_because", "um_per_px", "pits", "fields",
    "mean_radius_px", "sd_radius_px", "median_radius_px", "repeated_pits",
)  # fmt: skip


def settle(service):
    eventually(lambda: service.counts() is not None)
    for chip in service.chips():
        service.await_burst_end(chip)


def overwrite(service, folder, first_seed, count):
    before = service.log.count('"event": "frame"')
    for number in range(count):
        save(service.capture / folder / f"{number}.png", picture("good", first_seed + number, radius=first_seed // 4))
    eventually(lambda: service.log.count('"event": "frame"') == before + count)
    settle(service)


def work(service):
    capture = service.capture
    for number, radius in enumerate((24, 18, 12)):
        save_burst(capture / f"s/c{number}/burst1", 2 * number, good=2, radius=radius)
    save(capture / "s/c0/burst2/again.png", picture("good", 0, radius=24, steps=-1.0))
    save_burst(capture / "a/burst1", 10, good=2, dark=1)
    save(capture / "a/burst1/soft.png", picture("blurred", 13, kind="black"))
    save_burst(capture / "a/burst2", 14, good=1)
    save_burst(capture / "a/burst3", 15, good=1)
    save_burst(capture / "b", 16, good=1, blurred=3)
    save_burst(capture / "archived/burst1", 20, good=2)
    save_burst(capture / "old name/burst1", 22, good=1)
    service.start(optics__um_per_px=0.3)
    settle(service)

    table = "chip,energy_mev,etch_hours\ns/c0,1.5,5\ns/c1,2,5\ns/c2,3.5,5\nold name,4,\nnext/c9,7,6\n"
    service.http.post("/api/chips/import", content=table).raise_for_status()
    service.post("/api/calibrations", series="s", name="may")
    (capture / "old name").rename(capture / "new name")
    shutil.rmtree(capture / "archived")
    eventually(lambda: "new name" in service.chips() and not service.frames("archived")[1]["on_disk"])
    for folder, rounds in (("over/burst1", [(60, 3), (80, 2)]), ("restored/burst1", [(64, 2), (84, 3)])):
        for first_seed, count in rounds:
            overwrite(service, folder, first_seed, count)
    service.post(f"/api/bursts/{service.bursts('restored')[0]['id']}/restore")
    service.post(f"/api/alerts/{service.alerts('low_yield')[0]['id']}/acknowledge")

    undone = [published(service)]
    first, second, third = sorted(service.bursts("a"), key=lambda burst: burst["name"])
    for path, body in [
        (f"/api/frames/{first['frames'][0]['id']}/review", {"verdict": "mark"}),
        (f"/api/frames/{first['frames'][3]['id']}/review", {"verdict": "good"}),
        (f"/api/bursts/{second['id']}/exclude", {"excluded": True}),
        (f"/api/bursts/{third['id']}/move", {"chip": "s/made on the page"}),
        ("/api/chip/details?id=a", {"role": "shot", "note": "cámara", "um_per_px": 0.25}),
        ("/api/chip/details?id=b", {"um_per_px": 0.25}),
        ("/api/chip/merge?id=b", {"into": "a"}),
    ]:
        service.post(path, **body)
    alerts = [
        [each["kind"], each["chip"], each["acknowledged"]]
        for each in service.get("/api/alerts")["alerts"]
        if each["acknowledged"]
    ]
    return {
        "now": published(service),
        "seven edits ago": undone[0],
        "acknowledged": alerts,
        "calibration": service.get("/api/calibration", name="may"),
    }


def published(service):
    chips = {}
    for name, chip in service.chips().items():
        counted = [
            [frame["id"], frame["path"], frame["verdict"], frame["reviewed"], frame["on_disk"], burst["excluded"]]
            for burst in service.bursts(name)
            for frame in burst["frames"]
        ]
        chips[name] = {figure: chip[figure] for figure in FIGURES} | {
            "frames": {verdict: count for verdict, count in chip["frames"].items() if count},
            "histogram": [chip["histogram"]["edges_px"], chip["histogram"]["counts"]],
            "listed": sorted(counted),
        }
    return chips


def main():
    running.COMMAND[:] = [sys.argv[1]]
    with tempfile.TemporaryDirectory() as scratch:
        service = Service(Path(scratch))
        try:
            expected = work(service)
        finally:
            service.stop()
        with closing(sqlite3.connect(service.state / "pitwatch.sqlite")) as db:
            db.executescript("""UPDATE meta SET value = '"/capture"' WHERE key = 'capture_folder'; VACUUM""")
        FIXTURE.mkdir(exist_ok=True)
        packed = gzip.compress((service.state / "pitwatch.sqlite").read_bytes(), mtime=0)
        (FIXTURE / "pitwatch.sqlite.gz").write_bytes(packed)
        (FIXTURE / "published.json").write_text(json.dumps(expected) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
