"""Ending bursts when they fall quiet, and keeping their alerts up to date."""

from collections.abc import Iterable

import numpy as np

from pitwatch.alerts import AlertBoard, BurstFacts, Kind, burst_alerts
from pitwatch.alerts.rules import ABOUT_YIELD
from pitwatch.capture import WaitingFile
from pitwatch.chips import Summaries
from pitwatch.records import Floats, Role
from pitwatch.settings import BurstSettings
from pitwatch.store import Database, alerts, bursts, chips, frames, get_meta, set_meta, transaction
from pitwatch.store.database import Row, update

_QUIET_REASONS = {"archive": "already there at the first start", "moved": "its files were moved"}
_MOST_LISTED = 5
_FRAMES_TO_COMPARE = 30


class BurstWatch:
    """Quiet is timed on the monotonic clock `now`; `wall_time` only dates the alerts."""

    def __init__(self, db: Database, settings: BurstSettings, summaries: Summaries, board: AlertBoard) -> None:
        self._db, self._settings, self._summaries, self._board = db, settings, summaries, board
        self._last_active: dict[int, float] = {}

    def review(self, waiting: Iterable[WaitingFile], now: float, wall_time: float, end_all: bool = False) -> None:
        unsettled = bursts.unsettled(self._db)
        # A file that keeps failing must not hold its burst open for ever.
        busy = {(file.place.chip, file.place.burst) for file in waiting if not file.failures} if unsettled else set()
        for burst in unsettled:
            ending = False
            if not burst["ended"]:
                if burst["stale"] or (burst["folder"], None if burst["number"] else burst["name"]) in busy:
                    self._last_active[burst["id"]] = now
                quiet_for = now - self._last_active.setdefault(burst["id"], now)
                ending = end_all or quiet_for >= self._settings.quiet_seconds
            if ending or burst["stale"]:
                self._judge(burst, ending, wall_time)
        if unsettled:
            self._report_archive(wall_time)

    def _judge(self, burst: Row, ending: bool, wall_time: float) -> None:
        burst_id = burst["id"]
        if not ending and not burst["ended"] and burst["quiet"]:  # old frames need no early warning
            update(self._db, "bursts", burst_id, {"stale": False})
            return
        with transaction(self._db):
            burst = bursts.require(self._db, burst_id)
            if ending:
                bursts.end(self._db, burst_id)
                del self._last_active[burst_id]
            update(self._db, "bursts", burst_id, {"stale": False})
            holding = {} if burst["excluded"] else burst_alerts(self._facts(burst, ending), self._settings)
            self._board.set(holding, wall_time, burst_id, lambda kind: self._why_unsent(burst, kind))

    def _facts(self, burst: Row, ending: bool) -> BurstFacts:
        ended = bool(ending or burst["ended"])
        active = {alert["kind"] for alert in alerts.active_about(self._db, burst["id"])}
        own, rest = self._radii(burst) if ended or Kind.RADII_DISAGREE in active else (np.zeros(0), np.zeros(0))
        return BurstFacts(
            burst["chip"],
            bursts.label(burst),
            frames.counts(self._db, burst["id"]),
            ended,
            Role(burst["role"]),
            bursts.usual_length(self._db, self._settings.min_frames, burst) if ended else None,
            burst["overwritten"],
            Kind.LOW_YIELD in active,
            own,
            rest,
        )

    def _radii(self, burst: Row) -> tuple[Floats, Floats]:
        """Of this burst, and of the chip's earlier ones: the newcomer is the one to suspect."""
        good = [frame for frame in frames.measured_of_chip(self._db, burst["chip"]) if frame["verdict"] == "good"]
        own = [frame for frame in good if frame["burst_id"] == burst["id"]]
        if burst["chip"] == burst["folder"]:
            rest = [each for each in good if each["burst_id"] < burst["id"] and each["folder"] == burst["folder"]]
        else:
            rest = [each for each in good if each["burst_id"] < burst["id"] or each["folder"] == burst["chip"]]
        own_radii, rest_radii = (
            np.concatenate(
                [[], *(frames.reading_of(self._db, each).pits["radius"] for each in group[:_FRAMES_TO_COMPARE])]
            )
            for group in (own, rest)
        )
        return own_radii, rest_radii

    def _why_unsent(self, burst: Row, kind: Kind) -> str | None:
        if burst["ended"]:
            return "it follows from a change made on the page"
        if burst["quiet"]:
            return _QUIET_REASONS[burst["quiet"]]
        chip = chips.get(self._db, burst["chip"])
        if kind in ABOUT_YIELD and chip and self._summaries.of(self._db, chip)["enough"]["reached"]:
            return "the chip already has enough"
        return None

    def _report_archive(self, wall_time: float) -> None:
        """One notification for everything that was there at the first start."""
        if get_meta(self._db, "archive_reported") or any(each["quiet"] for each in bursts.unsettled(self._db)):
            return
        if found := alerts.unsent_because(self._db, _QUIET_REASONS["archive"]):
            lines = [f"Alerts among the frames that were already there: {len(found)}."]
            lines += [alert["message"] for alert in found[:_MOST_LISTED]]
            lines += ["The status page lists the rest."] * (len(found) > _MOST_LISTED)
            with transaction(self._db):
                self._board.announce(Kind.ARCHIVE, "\n".join(lines), wall_time)
                set_meta(self._db, "archive_reported", "yes")
