"""A clumsy writer, a daemon killed at random, and the comparison with an undisturbed run."""

import contextlib
import random
import threading
import time
from collections import Counter

from pitwatch.chips import Summaries
from pitwatch.chips.corrections import set_aside
from pitwatch.settings import Settings
from pitwatch.store import alerts, bursts, connect, frames, measurements
from tests.running import eventually, pitwatch
from tests.scenes import picture, save

VERDICTS = ["good", "good", "blurred", "blurred", "blurred", "dark", "mark"]


class Writer(threading.Thread):
    def __init__(self, capture, seed):
        super().__init__()
        self.capture, self.random, self.stopping = capture, random.Random(seed), threading.Event()
        self.files = {}  # what it has left in the folder
        self.drawn = 0

    def run(self):
        ways = [self.whole, self.in_pieces, self.reserved, self.renamed, self.overwritten, self.moved, self.broken]
        while not self.stopping.is_set() or self.drawn < 2 * len(ways):
            way = ways[self.drawn] if self.drawn < len(ways) else self.random.choice([*ways, self.folder_renamed])
            self.drawn += 1
            folder = self.capture / f"chip{self.drawn // 16}" / f"burst{self.drawn // 8 % 2}"
            way(folder / f"{self.drawn}.bmp", picture(self.random.choice(VERDICTS), self.drawn, ".bmp"))
            self.pause()

    def pause(self):
        time.sleep(self.random.choice([0, 0.05, 0.3, 0.9]))

    def whole(self, file, content):
        self.files[save(file, content)] = content

    def broken(self, file, content):
        self.whole(file, content[: self.random.randrange(len(content) // 2)])

    def in_pieces(self, file, content):
        self.broken(file, content)
        self.pause()
        with file.open("ab") as stream:
            stream.write(content[len(self.files[file]) :])
        self.files[file] = content

    def reserved(self, file, content):
        save(file, content[:1078] + bytes(len(content) - 1078))
        self.pause()
        with file.open("r+b") as stream:
            stream.write(content)
        self.files[file] = content

    def renamed(self, file, content):
        temporary = save(file.with_name(self.random.choice(["frame.tmp", "temp.bmp"])), content)
        self.pause()
        self.files[temporary.rename(file)] = content

    def overwritten(self, _, content):
        self.whole(self.random.choice(sorted(self.files)), content)

    def moved(self, file, _):
        source = self.random.choice(sorted(self.files))
        file.parent.mkdir(parents=True, exist_ok=True)
        self.files[source.rename(file)] = self.files.pop(source)

    def folder_renamed(self, *_):
        old = self.random.choice(sorted(self.files)).parent.parent
        new = old.rename(self.capture / f"renamed{self.drawn}")
        self.files = {
            new / file.relative_to(old) if file.is_relative_to(old) else file: content
            for file, content in self.files.items()
        }


def results(state):
    """The frames and chips, and whether each burst is low. A burst that overwrote another shares its folder with it,
    and the two are judged apart, so they are left out."""
    with contextlib.closing(connect(state)) as db:
        places = {burst.id: (burst.chip, burst.folder) for burst in bursts.everything(db)}
        counted = [frame for frame in frames.everything(db) if not frame.replaced and not frame.set_aside]
        uses = Counter(places[burst_id] for burst_id in {frame.burst_id for frame in counted})
        low = {
            places[each.burst_id] for each in alerts.newest_first(db, -1) if each.active and each.kind == "low_yield"
        }
        return {
            "frames": sorted(
                (each.path, places[each.burst_id], each.verdict, measurements.reading_of(db, each).pits.tobytes())
                for each in counted
            ),
            "chips": {chip.id: (chip.frames, chip.histogram) for chip in Summaries(Settings()).all(db)},
        }, {place: place in low for place, count in uses.items() if count == 1}


def set_aside_lost_frames(state):
    """A frame whose file was overwritten rightly keeps its result, which a first run on the folder cannot have.
    Only the files present are compared, but none of them may be counted twice."""
    with contextlib.closing(connect(state)) as db:
        counted = [frame for frame in frames.everything(db) if not frame.replaced]
        assert len({frame.content_hash for frame in counted}) == len(counted)
        set_aside(db, [frame for frame in counted if not frame.on_disk], "lost")


def set_aside_left_overs(state, undisturbed):
    """What remains of an overwritten burst stays with its chip when the folder is renamed. A first run has not seen the
    overwriting, and goes by the new name."""
    with contextlib.closing(connect(state)) as db:
        every = list(frames.everything(db))
    strays = [frame for frame in every if frame.standing is frames.Standing.STRAY and frame.on_disk]
    assert {frame.chip_id for frame in strays} <= {frame.chip_id for frame in every if frame.overwritten_by}
    paths = {frame.path for frame in strays}
    for each in (state, undisturbed):
        with contextlib.closing(connect(each)) as db:
            set_aside(db, [frame for frame in frames.everything(db) if frame.on_disk and frame.path in paths], "left")
    return len(paths)


def crash_and_compare(service, kills, seed):
    """Returns the number of files compared."""
    writer, dice = Writer(service.capture, seed), random.Random(seed)
    writer.start()
    try:
        for _ in range(kills):
            if dice.random() < 0.2:
                service.launch(workers__count=2)  # it may die while starting
            else:
                service.start(workers__count=2)
            time.sleep(dice.uniform(0, 1.2))
            service.stop(kill=True)
            assert "Traceback" not in service.log, service.log
    finally:
        writer.stopping.set()
        writer.join()
    service.start()
    eventually(lambda: service.counts() is not None, 300)
    for chip in service.chips():
        service.await_burst_end(chip)
    service.stop()

    undisturbed = service.state.with_name("undisturbed")
    set_aside_lost_frames(service.state)
    for state in (service.state, undisturbed):
        run = pitwatch("run", service.capture, "--once", "--state", state)
        assert state == undisturbed or '"event": "frame"' not in run.stderr  # the daemon left nothing undone
    if left_over := set_aside_left_overs(service.state, undisturbed):
        for state in (service.state, undisturbed):
            pitwatch("run", service.capture, "--once", "--state", state)  # judges the bursts again
    (survived, alerted), (expected, low) = results(service.state), results(undisturbed)
    assert len(expected["frames"]) == len(writer.files) - left_over
    assert survived == expected
    for place, is_alerted in alerted.items():
        # Whether a chip's other burst made up for this one depends on when its frames came and went.
        if not any(chip == place[0] and folder != place[1] for chip, folder in low):
            assert is_alerted == low[place]
        verdicts = [verdict for _, where, verdict, _ in expected["frames"] if where == place]
        assert not is_alerted or verdicts.count("good") < Settings().burst.min_good_frames
    assert {file: file.read_bytes() for file in service.capture.rglob("*") if file.is_file()} == writer.files
    return len(writer.files)
