"""The service's own troubles. Health means that a frame arriving now would get its result."""

import time

from pitwatch.alerts import Kind
from pitwatch.capture import Watcher
from pitwatch.pipeline.intake import Intake
from pitwatch.records import Verdict
from pitwatch.service import disks
from pitwatch.service.background import Chore
from pitwatch.settings import Settings
from pitwatch.store import Database, frames

_FATAL = (Kind.CAPTURE_UNREACHABLE, Kind.CANNOT_STORE, Kind.STALLED)
_UNREADABLE_RUN = 5
_SILENT_SECONDS = 30


class Health:
    def __init__(self, settings: Settings, intake: Intake, watcher: Watcher, now: float) -> None:
        self.troubles: dict[Kind, str] = {}
        self.store_error: str | None = None
        self.chores: list[Chore] = []
        self._settings, self._intake, self._watcher = settings, intake, watcher
        self._share_warning = disks.share_warning(settings.state.dir)
        self._checked_at = now

    def check(self, db: Database, now: float) -> None:
        self._checked_at = now
        found = {
            Kind.CAPTURE_UNREACHABLE: self._watcher.problem,
            Kind.CANNOT_STORE: self.store_error,
            Kind.STALLED: self._stalled(),
            Kind.BEHIND: self._behind(now),
            Kind.UNREADABLE_RUN: _unreadable_run(db),
            Kind.LOW_DISK: disks.space_warning(self._settings, 1.2 if Kind.LOW_DISK in self.troubles else 1),
            Kind.STATE_ON_SHARE: self._share_warning,
        }
        self.troubles = {kind: message for kind, message in found.items() if message}

    def problem(self) -> str | None:
        """Why frames cannot be processed. Any thread may ask."""
        if time.monotonic() - self._checked_at > _SILENT_SECONDS:
            return "Processing has stalled: the main loop does not answer."
        troubles = self.troubles
        fatal = next((troubles[kind] for kind in _FATAL[1:] if kind in troubles), None)
        return self._watcher.problem or self.store_error or fatal

    def _stalled(self) -> str | None:
        cause = self._intake.worker_problem or (None if self._watcher.alive else "The folder scan has stopped.")
        cause = cause or next((chore.problem for chore in self.chores if chore.problem), None)
        return cause and f"Processing has stalled. {cause}"

    def _behind(self, now: float) -> str | None:
        """It ends only when the delay has halved, so that it does not flicker. An old archive is not late."""
        limit = self._settings.alerts.behind_seconds / (2 if Kind.BEHIND in self.troubles else 1)
        late = [file for file in self._intake.waiting if not file.found_at_start and now - file.still_since > limit]
        if not late:
            return None
        cause = next((file.trouble for file in late if file.trouble), "Frames arrive faster than they are read.")
        return f"Processing is behind: {len(late)} frames have waited too long. {cause}"


def _unreadable_run(db: Database) -> str | None:
    latest = frames.latest(db, _UNREADABLE_RUN)
    if sum(frame.verdict == Verdict.UNREADABLE for frame in latest) < _UNREADABLE_RUN:
        return None
    return f"The last {_UNREADABLE_RUN} files were unreadable. {latest[0].reason}"
