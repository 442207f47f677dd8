"""Keeping the stored alerts in step with what holds, and posting each change once."""

from collections.abc import Callable, Mapping, Sequence

import structlog

from pitwatch.alerts.rules import Kind
from pitwatch.store import Database, alerts, get_meta, set_meta

log = structlog.get_logger()


class AlertBoard:
    """Call it inside the transaction that stores the cause, so that a crash cannot lose an alert."""

    def __init__(self, db: Database, destinations: Sequence[str]) -> None:
        self._db, self._destinations = db, destinations

    def set(
        self,
        holding: Mapping[Kind, str],
        now: float,
        burst_id: int | None = None,
        why_unsent: Callable[[Kind], str | None] = lambda kind: None,
    ) -> None:
        """Make `holding` the active alerts of a burst or, without one, of the service."""
        active = {Kind(alert.kind): alert for alert in alerts.active_about(self._db, burst_id)}
        for kind, alert in active.items():
            if kind not in holding:
                alerts.close(self._db, alert.id, active=False, resolved_at=now)
                log.info("alert resolved", kind=kind, message=alert.message)
                if burst_id is None:
                    self._post(alert.id, f"recovered from {kind}", f"Recovered. The trouble was: {alert.message}")
            elif alert.message != holding[kind]:
                alerts.reword(self._db, alert.id, holding[kind])
        for kind, message in holding.items():
            if kind not in active:
                if burst_id is None:
                    alerts.cancel_recoveries(self._db, kind)
                reason = why_unsent(kind)
                alert_id = alerts.add(
                    self._db, kind=kind, burst_id=burst_id, message=message, raised_at=now, unsent_because=reason
                )
                log.warning("alert", kind=kind, message=message)
                if reason is None:
                    self._post(alert_id, kind, message)

    def announce(self, kind: Kind, message: str, now: float) -> None:
        """News that needs no resolving."""
        alert_id = alerts.add(self._db, kind=kind, message=message, active=False, raised_at=now, resolved_at=now)
        log.info("announcement", kind=kind, message=message)
        self._post(alert_id, kind, message)

    def _post(self, alert_id: int, subject: str, body: str) -> None:
        alerts.post(self._db, alert_id, self._destinations, f"Pitwatch: {subject.replace('_', ' ')}", body)


def snooze(db: Database, until: float) -> None:
    """Hold notifications back. Those still wanted go out afterwards."""
    set_meta(db, "snoozed_until", str(until))


def snoozed_until(db: Database, now: float) -> float | None:
    until = float(get_meta(db, "snoozed_until") or 0)
    return until if until > now else None
