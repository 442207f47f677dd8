"""Alerts, and the outbox of notifications about them."""

from collections.abc import Iterable, Sequence
from typing import Any

from pitwatch.store.database import Database, Row, insert, update

_LISTING = "SELECT alerts.*, chip, folder, name FROM alerts LEFT JOIN bursts ON bursts.id = burst_id"


def _select(db: Database, condition: str, *values: Any) -> list[Row]:
    return db.execute(f"{_LISTING} WHERE {condition}", values).fetchall()


def get(db: Database, alert_id: int) -> Row | None:
    return next(iter(_select(db, "alerts.id = ?", alert_id)), None)


def newest_first(db: Database, limit: int) -> list[Row]:
    """Those that want attention come before the rest."""
    return _select(db, "1 ORDER BY active AND NOT acknowledged DESC, alerts.id DESC LIMIT ?", limit)


def active_about(db: Database, burst_id: int | None) -> list[Row]:
    """None means the service itself."""
    return _select(db, "+active AND burst_id IS ?", burst_id)


def active_of_chip(db: Database, chip: str) -> list[Row]:
    return _select(db, "+active AND chip = ?", chip)


def unsent_because(db: Database, reason: str) -> list[Row]:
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


def post(db: Database, alert_id: int, destinations: Iterable[str], title: str, body: str) -> None:
    for destination in destinations:
        insert(db, "outbox", {"alert_id": alert_id, "destination": destination, "title": title, "body": body})


def next_to_send(db: Database, destination: str, *, tests_only: bool) -> Row | None:
    """The least tried, so that one message that a server refuses cannot block the rest."""
    rows = db.execute(
        """SELECT outbox.* FROM outbox JOIN alerts ON alerts.id = alert_id
           WHERE state = 'pending' AND destination = ? AND (kind = 'test' OR NOT ?) ORDER BY attempts, outbox.id""",
        [destination, tests_only],
    )
    return next(iter(rows.fetchall()), None)


def deliveries(db: Database, alert_id: int) -> list[Row]:
    return db.execute("SELECT * FROM outbox WHERE alert_id = ? ORDER BY id", [alert_id]).fetchall()


def readdress(db: Database, destinations: Sequence[str]) -> None:
    """Hand what was meant for a URL that has since been changed to the destinations that lack it."""
    for row in db.execute("SELECT * FROM outbox WHERE state = 'pending'").fetchall():
        if row["destination"] not in destinations:
            update(db, "outbox", row["id"], {"state": "cancelled"})
            served = {each["destination"] for each in deliveries(db, row["alert_id"]) if each["title"] == row["title"]}
            post(db, row["alert_id"], set(destinations) - served, row["title"], row["body"])


def pending_count(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM outbox WHERE state = 'pending'").fetchone()[0])
