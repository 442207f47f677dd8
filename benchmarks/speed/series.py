"""The commands that follow a series: 12 chips of 7 good 1024×768 frames, and ten times as many chips."""

import os
import shutil
from functools import partial

import cv2
from tests.running import pitwatch

from benchmarks.speed.timing import seconds
from pitwatch.simulate.series import series_table, write_series


def _brightened(levels, source, target):
    """An exact copy would count for the original's chip."""
    cv2.imwrite(target, cv2.add(cv2.imread(source), (levels,) * 4))


def run(inputs, scratch):
    if not (source := inputs / "series").exists():
        list(write_series(source, frames=7))
    header, *rows, shot, blank = series_table().splitlines()
    for copies in (1, 10):
        capture, table = scratch / f"capture{copies}", [header, shot, blank]
        shutil.copytree(source / "shots", capture / "shots", copy_function=os.link)
        for copy in range(copies):
            for row in rows:
                chip, details = row.split(",", 1)
                shutil.copytree(source / chip, capture / f"{chip}-{copy}", copy_function=partial(_brightened, copy))
                table.append(f"{chip}-{copy},{details}")
        (scratch / "chips.csv").write_text("\n".join(table))

        def took(*arguments, state=scratch / f"state{copies}"):
            return seconds(lambda: pitwatch(*arguments, "--state", state, workers__count=2).check_returncode())

        took("run", capture, "--once")
        took("chips", "import", scratch / "chips.csv")
        export = took("export", "series1", "--out", scratch / f"export{copies}")
        calibrate = took("calibrate", "series1", "--name", "a")
        spectrum = took("spectrum", "shots/shot1", "--calibration", "a", "--blank", "shots/blank1")
        print(f"{12 * copies} chips: export {export:.1f} s, calibrate {calibrate:.1f} s, spectrum {spectrum:.1f} s")
