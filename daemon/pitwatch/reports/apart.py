"""Work that is done in processes of its own, so that the daemon never loads Matplotlib or decodes a picture.

Each job imports what it needs when it runs.
"""

import contextlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from pitwatch.capture.folder import OVERLAY_SUFFIX
from pitwatch.physics.calibration import Calibration
from pitwatch.physics.spectrum import Spectrum
from pitwatch.records import Table, hash_of

_ONE_PLOT_AT_A_TIME = threading.Lock()


class Page(NamedTuple):
    number: int  # in its file
    stem: str  # of the files to write
    pits: Table


@contextlib.contextmanager
def processes(count: int) -> Iterator[Executor]:
    """They end with the block, dropping any work not yet begun, or with this process."""
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _end_with_parent)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def plot_apart(result: Calibration | Spectrum, kind: str) -> bytes:
    """Its figure, as a `png` or `pdf` file."""
    with _ONE_PLOT_AT_A_TIME, processes(1) as pool:
        return pool.submit(_plot, result, kind).result()


def _plot(result: Calibration | Spectrum, kind: str) -> bytes:
    from pitwatch.reports import plots

    figure = plots.spectrum_figure(result) if isinstance(result, Spectrum) else plots.calibration_figure(result)
    return plots.file_of(figure, kind)


def save_calibration_apart(calibration: Calibration, folder: Path) -> None:
    from pitwatch.reports.results import save_calibration

    save_calibration(calibration, folder)


def save_histogram_apart(chip: dict[str, Any], stem: Path) -> bytes:
    """Returns the PNG."""
    from pitwatch.reports import plots

    return plots.save_histogram(chip, stem)


def save_pictures_apart(file: Path, content_hash: str, is_stack: bool, pages: list[Page], folder: Path) -> bool:
    """A copy and an overlay of some frames of one file. False if the file is no longer what was measured.

    A stack is decoded once, and each page that is wanted becomes a PNG of its own.
    """
    import cv2

    from pitwatch.decoding import UnreadableError, decode, read_bytes
    from pitwatch.reports.overlay import overlay_png

    cv2.setNumThreads(1)
    try:
        content = read_bytes(file)
    except OSError, UnreadableError:
        return False
    if hash_of(content) != content_hash:
        return False
    wanted = {page.number: page for page in pages}
    for number, image in zip(range(min(wanted), max(wanted) + 1), decode(content, min(wanted)), strict=False):
        if page := wanted.get(number):
            copy, suffix = (cv2.imencode(".png", image)[1].tobytes(), ".png") if is_stack else (content, file.suffix)
            (folder / "selected" / f"{page.stem}{suffix}").write_bytes(copy)
            (folder / "overlays" / f"{page.stem}{OVERLAY_SUFFIX}").write_bytes(overlay_png(image, page.pits))
    return True
