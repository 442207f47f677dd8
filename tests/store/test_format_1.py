"""A state folder that release 0.1 wrote from simulated frames, with every kind of correction in it."""

import gzip
import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from pitwatch.chips import overwrites
from pitwatch.chips.calibrations import stored
from pitwatch.physics.calibration import Calibration
from pitwatch.store import alerts, calibrations, chips, connect, frames, prepare
from tests.store.make_format_1 import FIXTURE, published

EXPECTED = json.loads((FIXTURE / "published.json").read_text(encoding="utf-8"))


def unpack(state):
    state.mkdir(exist_ok=True)
    (state / "pitwatch.sqlite").write_bytes(gzip.decompress((FIXTURE / "pitwatch.sqlite.gz").read_bytes()))
    return state


def content(state, name="pitwatch.sqlite"):
    with closing(sqlite3.connect(state / name)) as db:
        return list(db.iterdump())


@pytest.fixture
def upgraded(lab):
    lab.close()
    unpack(lab.state)
    lab.restart()
    return lab


def test_every_figure_and_correction_is_as_it_was_and_old_edits_can_be_undone(service):
    with closing(sqlite3.connect(unpack(service.state) / "pitwatch.sqlite")) as db, db:
        db.execute("UPDATE meta SET value = ? WHERE key = 'capture_folder'", [json.dumps(str(service.capture))])
    service.capture.rmdir()  # its frames are not kept with the fixture, and must not be seen to have gone
    service.start(histogram__polarity="published")
    assert published(service) == EXPECTED["now"]
    for _ in range(7):
        service.post(f"/api/edits/{service.get('/api/status')['edit']['id']}/undo")
    assert published(service) == EXPECTED["seven edits ago"]


def test_the_calibration_alerts_and_awaited_chips_are_kept(upgraded):
    db = upgraded.db
    assert json.loads(calibrations.get(db, "may")) == EXPECTED["calibration"]
    assert isinstance(stored(db, "may"), Calibration)
    acknowledged = [[each.kind, each.chip, True] for each in alerts.newest_first(db, -1) if each.acknowledged]
    assert acknowledged == EXPECTED["acknowledged"]
    assert (db.execute("PRAGMA foreign_key_check").fetchall(), frames.totals_read(db) >= frames.counts(db)) == (
        [],
        True,
    )
    for folder in ("next/c9", "old name", "b"):
        upgraded.save(f"{folder}/burst7/0.png")
        upgraded.notice_file(f"{folder}/burst7/0.png".encode())
    energies = upgraded.energies()
    assert (energies["next/c9"], energies["old name"], energies["new name"], "b" in energies) == (7, None, 4, False)


def test_frames_that_were_overwritten_can_still_be_put_right(upgraded):
    (question,) = overwrites.open_questions(upgraded.db)
    burst = next(each for each in upgraded.bursts("over") if each.id == question.burst_id)
    overwrites.give_to(upgraded.db, burst, chips.with_id(upgraded.db, chips.at_folder(upgraded.db, "other", "")))
    radii = {name: round(upgraded.report(name).mean_radius_px) for name in ("over", "other")}
    assert (upgraded.good()["over"], upgraded.good()["other"], radii) == (3, 2, {"over": 15, "other": 20})


KILLED_AFTER = """
import os, pathlib, sys
from pitwatch.store import migrations

def connect(state, plain=migrations.connect, left=[int(sys.argv[2])]):
    def count(statement):
        left[0] -= 1
        if not left[0] or (statement == "COMMIT" and sys.argv[2] == "0"):
            os._exit(9)
    db = plain(state)
    db.execute("PRAGMA cache_size = 1")  # so that the unfinished work reaches the disk
    db.set_trace_callback(count)
    return db

migrations.connect = connect
migrations.prepare(pathlib.Path(sys.argv[1]))
"""


def test_a_migration_that_is_killed_at_any_point_changes_nothing(tmp_path):
    whole, killed = unpack(tmp_path / "whole"), unpack(tmp_path / "killed")
    original = content(killed)
    prepare(whole)
    for statements in (2, 12, 60, 150, 300, 0):  # 0 is just before the commit
        assert subprocess.run([sys.executable, "-c", KILLED_AFTER, killed, str(statements)]).returncode == 9
        assert content(killed) == original
    connect(killed).close()
    prepare(killed)
    assert content(killed) == content(whole)
    assert content(killed, "before-format-2.sqlite") == original
