import argparse
import os
import tempfile
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command does; numpy reads it when first imported

import cv2

from benchmarks import speed
from benchmarks.speed import archive, bursts, frames, live, series

PARTS = {part.__name__.rpartition(".")[2]: part for part in (frames, bursts, live, archive, series)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=speed.__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the simulated inputs here for the next run")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.parts:
            print(f"\n{name}: {PARTS[name].__doc__}", flush=True)
            PARTS[name].run(options.keep or Path(scratch), Path(tempfile.mkdtemp(dir=scratch)))
