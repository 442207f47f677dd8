"""What the focus curve makes of a chip's bursts."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from pitwatch.focusing.advice import Advice, BurstFocus, advise
from pitwatch.focusing.curve import CURVE_FILE, FocusCurve
from pitwatch.records import MEASURED_VERDICTS, Verdict
from pitwatch.settings import ModelSettings
from pitwatch.store import Database, bursts, frames, get_meta
from pitwatch.store.bursts import Burst


def curve_in_use(model: ModelSettings) -> FocusCurve | None:
    """None if the model has none. A damaged one is for the workers to report."""
    if model.dir is None:
        return None
    try:
        return _parsed(model.dir / CURVE_FILE, (model.dir / CURVE_FILE).stat().st_mtime_ns)
    except OSError, ValueError, TypeError, KeyError:
        return None


@lru_cache(1)
def _parsed(file: Path, _modified_ns: int) -> FocusCurve:
    return FocusCurve.from_json(file.read_bytes())


def advice_after(db: Database, burst: Burst, model: ModelSettings) -> Advice | None:
    """The change of focus for the burst that follows this one."""
    if (curve := curve_in_use(model)) is None:
        return None
    earlier = [each for each in bursts.of_chip(db, burst.chip_id) if each.id < burst.id and not each.excluded]
    return advise([_focus_of(db, each) for each in (*earlier, burst)], curve)


def _focus_of(db: Database, burst: Burst) -> BurstFocus:
    """A defocus that was read with another curve may be in other steps, and is not used."""
    members = sorted(
        (each for each in frames.of_burst(db, burst.id) if not each.set_aside), key=frames.in_shooting_order
    )
    current = get_meta(db, "analysis")
    return BurstFocus(
        defocus_steps=np.array([each.defocus_steps if each.analysis == current else None for each in members], float),
        sharp=np.array([each.verdict in MEASURED_VERDICTS for each in members], bool),
        blurred=np.array([each.verdict is Verdict.BLURRED for each in members], bool),
    )
