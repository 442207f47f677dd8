"""Long runs against the real daemon: random kills, a soak, and damaged files. Needs the test extra."""

import argparse
import io
import random
import struct
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import psutil
import tifffile
from tests.crashes import crash_and_compare
from tests.running import Service, eventually
from tests.scenes import encode, save, scene

from pitwatch.pipeline import AnalyseFile, WorkerError, WorkerPool
from pitwatch.settings import Settings


def kills(folder, count=200):
    """Kill the daemon at random while a clumsy writer works, then compare with an undisturbed run."""
    service = Service(folder)
    try:
        print(f"{count} kills: all {crash_and_compare(service, count, seed=2027)} files agree with one --once run")
    finally:
        service.stop()


def soak(folder, count=50_000):
    """Frames of 320×240 px in bursts of 125, of which 5 % are good, with the page and metrics in use."""
    service = Service(folder).start(workers__count=2, burst__min_frames=20)
    kinds = ["good"] + ["mark"] * 6 + ["dark"] * 10 + ["crowded", "empty", "empty"]
    contents = [encode(cv2.resize(scene(kind, seed).image, (320, 240))) for seed, kind in enumerate(kinds * 10)]
    print("| Frames | Daemon MB | All processes MB | Threads | Open files | Write-ahead log MB | Metric series |")
    try:
        for number in range(count):
            path = f"s{number // 6000}/c{number // 500}/burst{number // 125 % 4}/{number}.png"
            save(service.capture / path, contents[number % len(contents)] + struct.pack("I", number))
            if number % 125 == 124:
                eventually(service.counts)
                if good := service.get("/api/now")["latest_good"]:
                    service.http.get(good["image"])
                metrics = service.http.get("/metrics").text
                if (number + 1) % (count // 10) == 0:
                    _print_usage(service, number + 1, sum(line[0] != "#" for line in metrics.splitlines()))
        eventually(lambda: sum((service.counts() or {}).values()) == count)
        _print_restart(service)
    finally:
        service.stop()


def _print_restart(service):
    """With the full folder, which is scanned as often as by default."""
    service.stop()
    started = time.perf_counter()
    service.start(workers__count=2, capture__scan_seconds=Settings().capture.scan_seconds)
    eventually(lambda: service.http.get("/healthz").is_success and service.counts())
    print(f"restart to healthy, with nothing waiting: {time.perf_counter() - started:.1f} s")
    time.sleep(10)
    print(f"idle: {psutil.Process(service.process.pid).cpu_percent(60):.1f} % of a core")
    for path in ("/api/now", "/api/status", "/api/chips", "/metrics"):
        print(f"{path}: {service.http.get(path).raise_for_status().elapsed.total_seconds() * 1000:.0f} ms")


def _print_usage(service, frames, series):
    daemon = psutil.Process(service.process.pid)
    memory = [process.memory_info().rss / 1e6 for process in (daemon, *daemon.children())]
    log = (service.state / "pitwatch.sqlite-wal").stat().st_size / 1e6
    counts = f"{daemon.num_threads()} | {daemon.num_fds()}"
    print(f"| {frames} | {memory[0]:.0f} | {sum(memory):.0f} | {counts} | {log:.1f} | {series} |", flush=True)


def mutations(folder, count=10_000):
    """Seeded damage to valid images, through the daemon's own workers."""
    grey = scene().image[:96, :128]
    originals = [encode(pixels, suffix) for suffix in (".png", ".bmp", ".jpg", ".tif")
                 for pixels in (grey, cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR))]  # fmt: skip
    for options in ({}, {"compression": "zlib", "tile": (32, 32)}):
        tifffile.imwrite(stack := io.BytesIO(), np.stack([grey, grey]).astype(np.uint16) * 16, **options)
        originals.append(stack.getvalue())
    dice, outcomes, slowest = random.Random(2027), Counter(), 0
    with WorkerPool(Settings()) as pool:
        for first in range(0, count, 100):
            files = [save(folder / str(slot), _damage(dice.choice(originals), dice)) for slot in range(100)]
            for number, answer in enumerate([pool.submit(AnalyseFile(file)) for file in files], first):
                waiting_since = time.perf_counter()
                try:
                    outcomes["unreadable" if answer.result().readings[-1].verdict == "unreadable" else "read"] += 1
                except WorkerError as error:
                    outcomes[f"number {number}: {error}"] += 1
                slowest = max(slowest, time.perf_counter() - waiting_since)
    print(f"{dict(outcomes)}; the longest wait was {slowest:.1f} s")


def _damage(original, dice):
    content = bytearray(original)
    for _ in range(dice.randint(1, 6)):
        # Headers and directories lie at either end.
        at = dice.choice([dice.randrange(200), dice.randrange(len(content)), len(content) - dice.randrange(1, 250)])
        noise = dice.choice([dice.randbytes(dice.randint(1, 4)), b"\xff" * 4, b"\0" * 4])
        content[at : at + dice.choice([len(noise)] * 6 + [0, 40])] = noise
    return content[: dice.randrange(len(content))] if dice.random() < 0.1 else content


def main():
    parts = {part.__name__: part for part in (kills, soak, mutations)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("count", type=int, nargs="?")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[options.part](Path(folder), *filter(None, [options.count]))


if __name__ == "__main__":
    main()
