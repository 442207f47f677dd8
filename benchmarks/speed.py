"""Times through each interface, beside plain decoding and EDCircles. Needs the test extra."""

import json
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import psutil
from tests.made_up_pits import scatter, view_of
from tests.running import Service, eventually, pitwatch

from benchmarks.peer_environment import peer_python
from pitwatch.physics import ChipViews, View, summarise
from pitwatch.settings import HistogramSettings, PitSettings
from pitwatch.simulate import Chip, Field, Focus, Microscope, Population, Surface, photograph, write_chip
from pitwatch.vision import load_model, read_frame

AREA_PX2 = 2048 * 1536
_TIME_EDCIRCLES = """
import cv2, sys, timeit, peer_methods
cv2.setNumThreads(1)
image = cv2.imread(sys.argv[1], cv2.IMREAD_GRAYSCALE)
print(min(timeit.repeat(lambda: peer_methods.bare_edcircles(image), number=1, repeat=5)))
"""


def seconds(work, repeat=1):
    times = []
    for _ in range(repeat):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def single_frames(folder):
    model = load_model()
    for count, radius in (20, 25), (200, 20), (2000, 10):
        field = Field(Surface(Population(radius_px=radius).with_count(count, AREA_PX2), seed=count, dirt=0.5))
        image = photograph(field, Microscope(), Focus(), np.random.default_rng(0)).image
        cv2.imwrite(str(folder / "frame.bmp"), image)
        command = [peer_python(), "-c", _TIME_EDCIRCLES, folder / "frame.bmp"]
        peer = json.loads(subprocess.check_output(command, cwd=Path(__file__).parent))
        own = seconds(lambda image=image: read_frame(image, model, PitSettings()), 5)
        print(f"classify and measure {count} pits, one core: {own * 1000:.0f} ms; EDCircles: {peer * 1000:.0f} ms")


def burst(folder):
    chip = Chip(Surface(Population().with_count(150, AREA_PX2), seed=1, dirt=0.5), Microscope(tint=(0.95, 1, 1.03)))
    files = list(write_chip(folder / "burst", "chip", chip, bursts=1))

    def decode_all():
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(lambda file: cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR).shape, files))

    print(f"140 PNG frames, cv2.imdecode alone on two threads: {seconds(decode_all, 2):.1f} s")
    commands = {
        "run --once": ["run", folder / "burst", "--once", "--state", folder / "once"],
        "measure": ["measure", *files],
    }
    for name, arguments in commands.items():
        print(f"the same, pitwatch {name}: {seconds(lambda a=arguments: pitwatch(*a, workers__count=2)):.1f} s")
    print(f"--help: {seconds(lambda: pitwatch('--help'), 3):.2f} s")
    return files


def live(folder, files):
    service, latencies = Service(folder), []
    try:
        print(f"start to healthy: {seconds(lambda: service.start(workers__count=2).get('/healthz')):.1f} s")
        for count, file in enumerate(files, 1):
            (service.capture / file.name).write_bytes(file.read_bytes())
            latencies.append(
                seconds(lambda n=count: eventually(lambda: sum(service.get("/api/status")["frames"].values()) == n))
            )
            time.sleep(max(0, 0.2 - latencies[-1]))
        print(f"file closed to result in the API, 5 frames/s: 95 % within {np.percentile(latencies, 95) * 1000:.0f} ms")
        daemon = psutil.Process(service.process.pid)
        print(f"memory: {sum(each.memory_info().rss for each in (daemon, *daemon.children())) / 1e6:.0f} MB")
        service.stop()
        started = time.perf_counter()
        service.start(["demo"], workers__count=2)
        eventually(lambda: any(chip["pits"] for chip in service.chips().values()))
        print(f"demo, first histogram: {time.perf_counter() - started:.1f} s", end="; ")
        eventually(lambda: service.alerts("low_yield"), 120)
        print(f"alert: {time.perf_counter() - started:.0f} s")
    finally:
        service.stop()


def large_chip():
    rng, views, times = np.random.default_rng(0), ChipViews(), []
    for number in range(2000):
        view = View(number, "1", str(number), view_of(scatter(rng, 100)))
        times.append(seconds(lambda view=view: views.add(view)))
    all_views = list(views.views.values())
    summing = seconds(lambda: summarise(all_views, {"1": Counter()}, HistogramSettings(), PitSettings()), 3)
    matching = statistics.mean(times[-100:])
    print(f"2,000 frames of 100 pits: {matching * 1000:.0f} ms to match one more, {summing * 1000:.0f} ms to sum up")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        single_frames(Path(scratch))
        live(Path(scratch), burst(Path(scratch)))
    large_chip()
