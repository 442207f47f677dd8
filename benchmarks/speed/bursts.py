"""A burst through the whole pipeline with storage, on two cores."""

import io
import tempfile
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import structlog
from tests.running import pitwatch

from benchmarks.peer_methods import published_hough
from benchmarks.speed.inputs import WRITERS, burst
from benchmarks.speed.timing import peer_seconds, seconds
from pitwatch.service import Daemon
from pitwatch.settings import Settings


def _decode(file, mode=cv2.IMREAD_COLOR):
    return cv2.imdecode(np.fromfile(file, np.uint8), mode)


def _on_two_threads(work, files):
    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(work, files))


def _pipeline_seconds(capture, scratch, workers):
    """Like the peers' times, this leaves out starting Python and loading libraries."""
    times = []
    for _ in range(3):
        state = tempfile.mkdtemp(dir=scratch)
        with Daemon(Settings(capture={"dir": capture}, state={"dir": state}, workers={"count": workers})) as daemon:
            times.append(seconds(daemon.run_once))
    return min(times)


def _published_seconds(files, clear):
    from benchmarks.published import published_input, published_network

    network = published_network()  # untrained, which takes as long; it is told which frames are obstacles
    network.predict_on_batch(np.zeros((len(files), 128, 128, 1)))

    def read(file):
        frame = _decode(file, cv2.IMREAD_GRAYSCALE)
        if file in clear:
            published_hough(frame, votes=50)
        return published_input(frame)

    return seconds(lambda: network.predict_on_batch(np.stack(_on_two_threads(read, files)) / 255))


def run(inputs, scratch):
    structlog.configure(
        [structlog.processors.JSONRenderer()], logger_factory=structlog.WriteLoggerFactory(io.StringIO())
    )
    for kind in WRITERS:
        capture, files, clear = burst(inputs, kind)
        decoding = seconds(lambda files=files: _on_two_threads(lambda file: _decode(file).shape, files), 3)
        peer, own = peer_seconds(clear, threads=2), _pipeline_seconds(capture, scratch, 2)
        print(f"{kind}: {own:.2f} s; cv2.imdecode alone {decoding:.2f} s; peer {peer:.2f} s ({peer / own:.2f}×)")

    capture, files, clear = burst(inputs, "PNG from Pillow")
    one, two = (_pipeline_seconds(capture, scratch, workers) for workers in (1, 2))
    print(f"two workers against one: {one / two:.2f} times as fast")
    for arguments in ["run", capture, "--once", "--state", scratch / "once"], ["measure", *files]:
        took = seconds(lambda arguments=arguments: pitwatch(*arguments, workers__count=2).check_returncode())
        print(f"pitwatch {arguments[0]}, start-up included: {took:.1f} s")
    print(f"the published batch method: {_published_seconds(files, clear):.1f} s")
