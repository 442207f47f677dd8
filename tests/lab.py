"""A capture folder and a state folder with all that lies between them, except the decoding of images.

A file holds only the number of an exposure, whose pits are made up. That makes long histories quick to play.
"""

import itertools
import os
import shutil
import time
from dataclasses import replace
from functools import cache

import numpy as np

from pitwatch.alerts import AlertBoard
from pitwatch.bursts.watch import BurstWatch
from pitwatch.capture import CaptureFolder, PassedOver
from pitwatch.capture.changes import changed_paths
from pitwatch.chips import Summaries
from pitwatch.chips.details import set_details
from pitwatch.pipeline import Recorder
from pitwatch.pipeline.reanalysis import store_reading
from pitwatch.records import FileResult, Reading, Verdict, hash_of
from pitwatch.settings import Settings
from pitwatch.store import alerts, bursts, chips, connect, files, frames, prepare, set_meta
from tests.made_up_pits import HEIGHT, WIDTH, scatter, view_of

PITS = 6  # in each made-up frame
BLURRED = Reading(Verdict.BLURRED, 0.9, "Out of focus.", WIDTH, HEIGHT, edge_width_px=9)
_DEFAULTS = Settings(burst={"min_frames": 4})


@cache
def field(number, count=PITS, radius=20):
    """Whole pits, which no other number's resemble."""
    pits = scatter(np.random.default_rng(number), count, radius, 0.5, (WIDTH - 200, HEIGHT - 200))
    pits["x"] += 100
    pits["y"] += 100
    return pits


class Lab:
    def __init__(self, folder, capture_type=CaptureFolder):
        self.root, self.state = folder / "capture", folder / "state"
        self.root.mkdir()
        self.state.mkdir()
        self.folder = capture_type(self.root)
        self.readings = {}  # by content
        self._numbers = itertools.count(1)
        self.first_start = False
        self.db = None
        self.restart()

    def restart(self, **sections):
        self.close()
        prepare(self.state)
        self.settings = Settings(**{"burst": _DEFAULTS.burst} | sections) if sections else _DEFAULTS
        self.db = connect(self.state)
        self.recorder = Recorder(self.db, self.folder, self.settings, "made up")
        self.recorder.follow_pattern()
        set_meta(self.db, "analysis", "made up")
        self.summaries = Summaries(self.settings)

    def close(self):
        if self.db:
            self.db.close()

    def save(self, path, reading=None):
        """A new exposure, by default of a new field. Returns the file's content."""
        number = next(self._numbers)
        content = b"exposure %d" % number
        self.readings[content] = reading or view_of(field(number))
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
        os.utime(file, (number, number))
        return content

    def burst(self, folder, count=2, *, first=0, readings=None):
        """A whole burst, from the first frame to its end."""
        for number, reading in enumerate(readings or [None] * count, first):
            self.save(f"{folder}/{number}.png", reading)
            self.notice()
        self.end_bursts()

    def move(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old).rename(self.root / new)

    def copy(self, old, new):
        time.sleep(0.005)  # lets the file clock tick
        shutil.copytree(self.root / old, self.root / new, dirs_exist_ok=True)

    def delete(self, path):
        (shutil.rmtree if (self.root / path).is_dir() else os.unlink)(self.root / path)

    def notice(self, shuffle=None, regroup_always=False):
        """As a scan does; or in any order, as events do, trying to regroup after each file."""
        paths = changed_paths(self.folder.walk(PassedOver()), lambda: files.entries(self.db))
        if shuffle:
            paths.sort()
            shuffle(paths)
        for path in paths:
            self.notice_file(path)
            if regroup_always:
                self.recorder.regroup()
        self.recorder.regroup()
        assert not self.recorder.needs_regrouping

    def notice_file(self, path):
        if (signature := self.folder.signature(path)) is None:
            self.recorder.record_gone(path)
            return
        content = self.folder.locate(path).read_bytes()
        result = FileResult(hash_of(content), [self.readings[content]])
        known = self.recorder.job_for(path, signature).known_hash == result.content_hash
        for attempt in [replace(result, readings=[])] * known + [result]:
            if self.recorder.record(path, signature, attempt, self.first_start, time.time()).kind != "unread":
                return

    def reanalyse(self, frame, reading):
        pits = reading.pits[::-1].copy()
        pits["x"] += 0.4
        store_reading(self.db, frame, replace(reading, pits=pits), "made up")

    def end_bursts(self):
        BurstWatch(self.db, self.settings.burst, self.summaries, AlertBoard(self.db, [])).review([], 0, 0, end_all=True)

    def chip(self, name):
        return chips.get(self.db, name)

    def report(self, name):
        return self.summaries.of(self.db, self.chip(name))

    def bursts(self, name):
        return [burst for burst in bursts.of_chip(self.db, self.chip(name).id) if bursts.has_frames(self.db, burst.id)]

    def frames(self, name):
        return sorted(frames.of_chip(self.db, self.chip(name).id), key=frames.in_shooting_order)

    def describe(self, name, **details):
        return set_details(self.db, self.chip(name), details)

    def good(self):
        """Each chip's number of good frames."""
        return {chip.id: chip.frames[Verdict.GOOD] for chip in self.summaries.all(self.db)}

    def energies(self):
        return {chip.name: chip.details.get("energy_mev") for chip in chips.newest_first(self.db)}

    def figures(self):
        """All that is published, by chip."""
        return {chip.id: chip.model_dump(exclude={"last_frame_at"}) for chip in self.summaries.all(self.db)}

    def alerts(self):
        return sorted((alert.kind, alert.chip) for alert in alerts.newest_first(self.db, -1) if alert.active)
