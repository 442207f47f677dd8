"""Timing Pitwatch here, and the peer in its own environment."""

import json
import subprocess
import time
from pathlib import Path

from benchmarks.peer_environment import peer_python

_PEER = """
import json, sys, timeit
from concurrent.futures import ThreadPoolExecutor
import cv2, numpy as np
from peer_methods import bare_edcircles

def read(file):
    return cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_GRAYSCALE)

def measure(file):
    bare_edcircles(read(file))

cv2.setNumThreads(1)
threads, files = json.load(sys.stdin)
if threads:
    with ThreadPoolExecutor(threads) as pool:
        print(min(timeit.repeat(lambda: list(pool.map(measure, files)), number=1, repeat=3)))
else:
    image = read(files[0])
    print(min(timeit.repeat(lambda: bare_edcircles(image), number=1, repeat=5)))
"""


def seconds(work, repeat=1):
    """The least of several tries."""
    times = []
    for _ in range(repeat):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def peer_seconds(files, threads=0):
    """To decode the files and run EDCircles on them. Without threads, for EDCircles alone on one file."""
    task = json.dumps([threads, list(map(str, files))])
    return float(
        subprocess.check_output([peer_python(), "-c", _PEER], input=task, text=True, cwd=Path(__file__).parents[1])
    )
