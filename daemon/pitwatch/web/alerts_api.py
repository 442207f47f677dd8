"""Alerts: listing, acknowledging, snoozing and testing them."""

import time
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query

from pitwatch.alerts import AlertBoard, Kind
from pitwatch.alerts.board import snooze, snoozed_until
from pitwatch.store import alerts, bursts, transaction
from pitwatch.web.common import Daemon, Db, RowId, found

router = APIRouter(prefix="/api/alerts")


@router.get("")
def list_alerts(backend: Daemon, db: Db, limit: Annotated[int, Query(ge=1, le=10**6)] = 1000) -> dict[str, Any]:
    records = [
        {
            column: alert[column]
            for column in ("id", "kind", "chip", "message", "raised_at", "resolved_at", "unsent_because")
        }
        | {
            "burst": alert["name"] and bursts.label(alert),
            "active": bool(alert["active"]),
            "acknowledged": bool(alert["acknowledged"]),
            "deliveries": [
                {column: delivery[column] for column in ("title", "state", "attempts")}
                | {"destination": backend.destinations.get(delivery["destination"], "an earlier URL")}
                for delivery in alerts.deliveries(db, alert["id"])
            ],
        }
        for alert in alerts.newest_first(db, limit)
    ]
    return {"alerts": records, "destinations": list(backend.destinations.values())}


@router.post("/{alert_id}/acknowledge")
def acknowledge(db: Db, alert_id: RowId) -> dict[str, Any]:
    with transaction(db):
        alerts.close(db, found(alerts.get(db, alert_id), "alert")["id"], acknowledged=True)
    return {"acknowledged": True}


@router.post("/snooze")
def snooze_for(db: Db, minutes: Annotated[float, Body(embed=True, ge=0, le=7 * 24 * 60)]) -> dict[str, Any]:
    """Zero ends a snooze."""
    now = time.time()
    snooze(db, now + 60 * minutes)
    return {"snoozed_until": snoozed_until(db, now)}


@router.post("/test")
def send_test(backend: Daemon, db: Db) -> dict[str, Any]:
    if not backend.destinations:
        raise HTTPException(409, "There is nowhere to send it: set alerts.urls.")
    message = f"A test from the Pitwatch that watches {backend.folder.name}."
    with transaction(db):
        AlertBoard(db, list(backend.destinations)).announce(Kind.TEST, message, time.time())
    return {"destinations": list(backend.destinations.values())}
