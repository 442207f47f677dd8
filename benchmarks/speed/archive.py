"""The daemon with 100,000 frames and 5 million pits stored. The pits are made up, and the files hold no image."""

import time
from collections import Counter
from dataclasses import replace

import numpy as np
import psutil
from tests.made_up_pits import scatter, view_of
from tests.running import Service, eventually
from tests.scenes import save

from benchmarks.speed.inputs import burst
from benchmarks.speed.live import DEFAULTS, print_latency
from benchmarks.speed.timing import seconds
from pitwatch.capture import CaptureFolder
from pitwatch.chips.details import set_details
from pitwatch.physics import ChipViews, View, summarise
from pitwatch.pipeline import Recorder
from pitwatch.records import FileResult, Reading, Verdict, hash_of
from pitwatch.service.state import claim_state
from pitwatch.settings import HistogramSettings, PitSettings, Settings
from pitwatch.simulate.series import BEAMS, radius_px
from pitwatch.store import chips, transaction

_FRAMES, _PITS_A_GOOD_FRAME = 100_000, 1000


def _fill(service):
    """Twelve chips a series, four bursts a chip, and seven good frames in each 140. Half of those are repeats."""
    rng, folder = np.random.default_rng(0), CaptureFolder(service.capture)
    with claim_state(service.state, folder) as db, transaction(db):
        recorder = Recorder(db, folder, Settings(), "made up")
        for number in range(_FRAMES):
            chip, (burst_number, index) = number // 560, divmod(number % 560, 140)
            energy = 1 + BEAMS[chip % 12][0] + chip % 12 / 4
            path = f"series{chip // 12}/chip{chip % 12}/burst{burst_number}/{index}.png"
            reading = Reading(Verdict.BLURRED, rng.uniform(0.8, 1), "Out of focus.", 2048, 1536)
            if index % 20 == 0:
                field = np.random.default_rng([chip, burst_number // 2, index])
                pits = scatter(field, _PITS_A_GOOD_FRAME, float(radius_px(np.array(energy))), 0.5)
                reading = replace(view_of(pits, edge=rng.uniform(3, 4)), confidence=reading.confidence)
            save(service.capture / path, path.encode())
            result = FileResult(hash_of(path.encode()), [reading])
            recorder.record(path.encode(), folder.signature(path.encode()), result, archive=True, saved_at=time.time())
            if number % 560 == 0:
                set_details(db, chips.get(db, path.rsplit("/", 2)[0]), {"energy_mev": energy})


def _large_chip():
    rng, views, times = np.random.default_rng(0), ChipViews(), []
    for number in range(2000):
        view = View(number, "1", str(number), view_of(scatter(rng, 100)))
        times.append(seconds(lambda view=view: views.add(view)))
    everything = list(views.views.values())
    summing = seconds(lambda: summarise(everything, {"1": Counter()}, HistogramSettings(), PitSettings()), 3)
    matching = np.mean(times[-100:])
    print(f"a chip of 2,000 good frames: {matching * 1000:.0f} ms to match one more, {summing * 1000:.0f} ms to sum up")


def _change_of_cuts(service):
    """The page's list of chips and one chip are asked for meanwhile, as an open page would."""
    service.stop()
    service.start(**DEFAULTS | {"histogram__min_contrast": 0.1})
    daemon, began, waits = psutil.Process(service.process.pid), time.perf_counter(), []
    cpu_before = sum(daemon.cpu_times()[:2])
    while service.get("/api/chips", wait=False)["summing"]:
        for path in ("/api/status", "/api/now", "/api/chips?wait=false", "/api/chip?id=series0/chip1"):
            waits.append(seconds(lambda path=path: service.http.get(path).raise_for_status()))
        time.sleep(1)
    took, cpu = time.perf_counter() - began, sum(daemon.cpu_times()[:2]) - cpu_before
    print(f"summing up every chip after a change of cuts: {took:.1f} s, of which the daemon worked {cpu:.1f} s")
    print(f"  views meanwhile: median {np.median(waits) * 1000:.0f} ms, slowest {max(waits) * 1000:.0f} ms")


def run(inputs, scratch):
    service = Service(scratch)
    _fill(service)
    try:
        service.start(**DEFAULTS | {"burst__quiet_seconds": 1})
        summing = seconds(lambda: eventually(lambda: not service.unsummed_chips(), 900))
        print(f"ending every burst and summing up every chip, unasked: {summing:.0f} s")
        service.stop()
        print(f"restart to healthy: {seconds(lambda: service.start(**DEFAULTS).get('/healthz')):.1f} s")
        for path in (
            "/", "/api/status", "/api/now", "/api/chips", "/api/chip?id=series3/chip1", "/api/frames/561",
            "/api/chip/pits.csv?id=series4/chip2", "/api/series?name=series5", "/api/review", "/api/alerts", "/metrics",
        ):  # fmt: skip
            first, again = (seconds(lambda path=path: service.http.get(path).raise_for_status()) for _ in range(2))
            print(f"  {path}: {first * 1000:.0f} ms at first, then {again * 1000:.0f} ms")
        _change_of_cuts(service)
        print_latency(service, burst(inputs, "PNG from Pillow")[1], "new")
        eventually(lambda: service.bursts("new")[-1]["ended"], 60)
        print(f"idle: {psutil.Process(service.process.pid).cpu_percent(300):.2f} % of a core")
    finally:
        service.stop()
    _large_chip()
