"""The running daemon: starting, latency at 5 frames/s, and memory."""

import os
import time

import cv2
import numpy as np
import psutil
from tests.running import Service, eventually, pitwatch
from tests.scenes import encode, save

from benchmarks.speed.inputs import WRITERS, burst
from benchmarks.speed.timing import seconds

DEFAULTS = {"workers__count": 2, "capture__scan_seconds": 5, "capture__settle_seconds": 1, "burst__quiet_seconds": 30}


def print_latency(service, files, chip):
    """From closing each file to its result being in the API. The times include up to 10 ms of polling."""
    latencies, next_at = [], time.monotonic()
    for count, file in enumerate(files, 1):
        time.sleep(max(0, next_at - time.monotonic()))
        save(service.capture / chip / file.name, file.read_bytes() + chip.encode())
        closed = time.monotonic()
        while not _has_frames(service, chip, count):
            time.sleep(0.01)
        latencies.append(time.monotonic() - closed)
        next_at += 0.2
    print(f"  file closed to result: 95 % within {np.percentile(latencies, 95) * 1000:.0f} ms")


def _has_frames(service, chip, count):
    answer = service.http.get("/api/chip/summary.json", params={"id": chip})
    return answer.is_success and sum(answer.json()["frames"].values()) >= count


def _memory_mb(service):
    """Resident, with shared libraries counted in every process that uses them."""
    daemon = psutil.Process(service.process.pid)
    return sum(each.memory_info().rss for each in (daemon, *daemon.children())) / 1e6


def _peak_memory_mb(service, frames):
    peak = 0
    while sum(service.get("/api/status")["frames"].values()) < frames:
        for _ in range(10):
            peak = max(peak, _memory_mb(service))
            time.sleep(0.003)
    return peak


def run(inputs, scratch):
    _, files, clear = burst(inputs, "PNG from Pillow")
    service = Service(scratch)
    print(f"--help: {seconds(lambda: pitwatch('--help'), 3):.2f} s")
    try:
        print(f"start to healthy: {seconds(lambda: service.start(**DEFAULTS).get('/healthz')):.1f} s")
        print_latency(service, files, "first")
        frames = len(files)
        for number, kind in enumerate(WRITERS):  # a folder named TIFF would be taken for a second format of the frames
            for file in burst(inputs, kind)[1]:
                os.link(file, save(service.capture / f"chip{number}/.keep", b"").with_name(file.name))
            frames += len(files)
            print(f"memory, all processes, {kind}: at most {_peak_memory_mb(service, frames):.0f} MB")
        large = encode(np.tile(cv2.imread(str(clear[0])), (3, 3, 1))[:3648, :5472])
        for number in range(8):
            save(service.capture / f"large/{number}.png", large + bytes([number]))
        print(f"  with frames of 20 megapixels: {_peak_memory_mb(service, frames + 8):.0f} MB")

        service.stop()
        jpegs = [encode(cv2.imread(str(file)), ".jpg") for file in files]  # PNGs would fill the disk
        for number in range(5000):  # each with bytes of its own, or it would be passed over as a copy
            path = f"backlog/chip{number // 560}/burst{number // 140 % 4}/{number}.jpg"
            save(service.capture / path, jpegs[number % 140] + str(number).encode())
        time.sleep(1)
        print("behind a backlog of 5,000:")
        print_latency(service.start(**DEFAULTS), files, "third")
        print(f"  still waiting: {service.get('/api/status')['waiting']}")

        service.stop()
        started = time.perf_counter()
        service.start(["demo"], workers__count=2)
        eventually(lambda: any(chip["pits"] for chip in service.chips().values()))
        print(f"demo, first histogram: {time.perf_counter() - started:.1f} s")
    finally:
        service.stop()
