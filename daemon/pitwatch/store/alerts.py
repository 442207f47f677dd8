"""Alerts, and the outbox of notifications about them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pitwatch.store.database import Database
from pitwatch.store.rows import fetch, first, insert, update


@dataclass(frozen=True)
class Alert:
    id: int
    kind: str
    burst_id: int | None
    chip: str | None
    burst: str | None
    message: str
    active: bool
    acknowledged: bool
    unsent_because: str | None
    raised_at: float
    resolved_at: float | None


@dataclass(frozen=True)
class Delivery:
    id: int
    alert_id: int
    destination: str  # a fingerprint
    title: str
    body: str
    state: str  # pending, delivered or cancelled
    attempts: int


_LISTING = """
    SELECT alerts.*, chips.name AS chip, bursts.name AS burst
    FROM alerts LEFT JOIN bursts ON bursts.id = burst_id LEFT JOIN chips ON chips.id = chip_id
"""


def _select(db: Database, condition: str, *values: Any) -> list[Alert]:
    return fetch(db, Alert, f"{_LISTING} WHERE {condition}", *values)


def get(db: Database, alert_id: int) -> Alert | None:
    return first(_select(db, "alerts.id = ?", alert_id))


def newest_first(db: Database, limit: int) -> list[Alert]:
    """Those that want attention come before the rest."""
    return _select(db, "1 ORDER BY active AND NOT acknowledged DESC, alerts.id DESC LIMIT ?", limit)


def active_about(db: Database, burst_id: int | None) -> list[Alert]:
    """None means the service itself."""
    return _select(db, "+active AND burst_id IS ?", burst_id)


def active_of_chip(db: Database, chip_id: int) -> list[Alert]:
    return _select(db, "+active AND chip_id = ?", chip_id)


def unsent_because(db: Database, reason: str) -> list[Alert]:
    return _select(db, "active AND unsent_because = ? ORDER BY alerts.id", reason)


def unacknowledged_counts(db: Database) -> dict[str, int]:
    rows = db.execute("SELECT kind, count(*) FROM alerts WHERE active = 1 AND NOT acknowledged GROUP BY kind")
    return {row[0]: row[1] for row in rows}


def add(db: Database, **columns: Any) -> int:
    return insert(db, "alerts", columns)


def close(db: Database, alert_id: int, **columns: Any) -> None:
    """Resolve or acknowledge. What has not gone out yet no longer needs to."""
    update(db, "alerts", alert_id, columns)
    db.execute("UPDATE outbox SET state = 'cancelled' WHERE alert_id = ? AND state = 'pending'", [alert_id])


def cancel_recoveries(db: Database, kind: str) -> None:
    """The trouble is back, so an unsent word that it was over would mislead."""
    over = "SELECT id FROM alerts WHERE kind = ? AND NOT active"
    db.execute(f"UPDATE outbox SET state = 'cancelled' WHERE state = 'pending' AND alert_id IN ({over})", [kind])


def reword(db: Database, alert_id: int, message: str) -> None:
    update(db, "alerts", alert_id, {"message": message})


def post(db: Database, alert_id: int, destinations: Iterable[str], title: str, body: str) -> None:
    for destination in destinations:
        insert(db, "outbox", {"alert_id": alert_id, "destination": destination, "title": title, "body": body})


def next_to_send(db: Database, destination: str, *, tests_only: bool) -> Delivery | None:
    """The least tried, so that one message that a server refuses cannot block the rest."""
    query = """SELECT outbox.* FROM outbox JOIN alerts ON alerts.id = alert_id
               WHERE state = 'pending' AND destination = ? AND (kind = 'test' OR NOT ?) ORDER BY attempts, outbox.id"""
    return first(fetch(db, Delivery, query, destination, tests_only))


def note_attempt(db: Database, delivery: Delivery, delivered: bool) -> None:
    update(
        db, "outbox", delivery.id, {"attempts": delivery.attempts + 1} | ({"state": "delivered"} if delivered else {})
    )


def deliveries(db: Database, alert_id: int) -> list[Delivery]:
    return fetch(db, Delivery, "SELECT * FROM outbox WHERE alert_id = ? ORDER BY id", alert_id)


def readdress(db: Database, destinations: Sequence[str]) -> None:
    """Hand what was meant for a URL that has since been changed to the destinations that lack it."""
    for pending in fetch(db, Delivery, "SELECT * FROM outbox WHERE state = 'pending'"):
        if pending.destination not in destinations:
            update(db, "outbox", pending.id, {"state": "cancelled"})
            served = {each.destination for each in deliveries(db, pending.alert_id) if each.title == pending.title}
            post(db, pending.alert_id, set(destinations) - served, pending.title, pending.body)


def pending_count(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM outbox WHERE state = 'pending'").fetchone()[0])
