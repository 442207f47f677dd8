"""Ending bursts when they fall quiet, and keeping their alerts up to date."""

import time
from collections.abc import Collection

from pitwatch.alerts import AlertBoard, Kind
from pitwatch.bursts.judging import QUIET_REASONS, alerts_for, made_up_for_by, why_unsent
from pitwatch.chips import Summaries
from pitwatch.records import Place
from pitwatch.settings import BurstSettings
from pitwatch.store import Database, alerts, bursts, get_meta, set_meta, transaction
from pitwatch.store.bursts import Burst, News

_MOST_LISTED = 5
_LONGEST_ROUND_SECONDS = 2


class BurstWatch:
    """Quiet is timed on the monotonic clock `now`; `wall_time` only dates the alerts.

    Judging may have to match a chip's frames, so it runs off the main loop, and before its write begins.
    """

    def __init__(self, db: Database, settings: BurstSettings, summaries: Summaries, board: AlertBoard) -> None:
        self._db, self._settings, self._summaries, self._board = db, settings, summaries, board
        self._last_active: dict[int, tuple[int, float]] = {}  # by burst: its revision, and when that was new

    def review(self, busy: Collection[Place], now: float, wall_time: float, end_all: bool = False) -> None:
        """`busy` are the places of the files that are waiting to be read."""
        unsettled = bursts.unsettled(self._db)
        folders = {(place.chip, place.burst) for place in busy}
        self._last_active = {burst.id: self._activity(burst, folders, now) for burst in unsettled}
        began = time.monotonic()
        for burst in sorted(unsettled, key=lambda burst: burst.news is not News.LIVE):
            if burst.news is not News.LIVE and not end_all and time.monotonic() - began > _LONGEST_ROUND_SECONDS:
                break  # an archive must not keep a live burst's alert waiting
            quiet = end_all or now - self._last_active[burst.id][1] >= self._settings.quiet_seconds
            if quiet or (burst.ended and burst.news is None):
                self._judge(burst, wall_time, final=True)
            elif burst.stale and burst.news is News.LIVE:  # old and moved frames need no early warning
                self._judge(burst, wall_time, final=False)
        if unsettled:
            self._report_archive(wall_time)

    def hold(self) -> None:
        """While the capture folder cannot be seen, silence proves nothing. Each burst's quiet starts over."""
        self._last_active = {}

    def _activity(self, burst: Burst, busy: Collection[tuple[str, str | None]], now: float) -> tuple[int, float]:
        revision, since = self._last_active.get(burst.id, (burst.revision, now))
        active = revision != burst.revision or (burst.home, burst.folder) in busy
        return burst.revision, now if active else since

    def _judge(self, burst: Burst, wall_time: float, *, final: bool) -> None:
        if bursts.get(self._db, burst.id) is None:  # it has just been joined to another
            return
        holding = alerts_for(self._db, self._summaries, self._settings, burst, ended=final)
        active = {alert.kind for alert in alerts.active_about(self._db, burst.id)}
        unsent = {kind: why_unsent(self._db, self._summaries, burst, kind) for kind in holding if kind not in active}
        with transaction(self._db):
            current = bursts.get(self._db, burst.id)
            if current is None or (final and current.revision != burst.revision):
                return
            if final and not burst.ended:
                bursts.end(self._db, burst.id)
            bursts.note_judgement(self._db, burst, final=final)
            self._board.set(holding, wall_time, burst.id, unsent.get)
        for earlier in made_up_for_by(self._db, self._settings, burst):
            self._judge(earlier, wall_time, final=True)

    def _report_archive(self, wall_time: float) -> None:
        """One notification for everything that was there at the first start."""
        if get_meta(self._db, "archive_reported") or any(b.news is News.ARCHIVE for b in bursts.unsettled(self._db)):
            return
        if found := alerts.unsent_because(self._db, QUIET_REASONS[News.ARCHIVE]):
            lines = [f"Alerts among the frames that were already there: {len(found)}."]
            lines += [alert.message for alert in found[:_MOST_LISTED]]
            lines += ["The status page lists the rest."] * (len(found) > _MOST_LISTED)
            with transaction(self._db):
                self._board.announce(Kind.ARCHIVE, "\n".join(lines), wall_time)
                set_meta(self._db, "archive_reported", "yes")
