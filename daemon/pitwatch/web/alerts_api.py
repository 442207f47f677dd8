"""Alerts: listing, acknowledging, snoozing and testing them."""

import time
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query

from pitwatch.alerts import AlertBoard, Kind
from pitwatch.alerts.board import snooze, snoozed_until
from pitwatch.store import alerts, history, transaction
from pitwatch.web.common import Browser, Daemon, Db, RowId, found
from pitwatch.web.models import Model

router = APIRouter(prefix="/api/alerts")


class DeliveryRecord(Model):
    title: str
    state: str
    attempts: int
    destination: str


class AlertRecord(Model):
    id: int
    kind: str
    chip: str | None
    burst: str | None
    message: str
    raised_at: float
    resolved_at: float | None
    unsent_because: str | None
    active: bool
    acknowledged: bool
    deliveries: list[DeliveryRecord]


class Destinations(Model):
    destinations: list[str]


class AlertList(Destinations):
    alerts: list[AlertRecord]


class Acknowledged(Model):
    acknowledged: bool


class Snoozed(Model):
    snoozed_until: float | None


@router.get("")
def list_alerts(backend: Daemon, db: Db, limit: Annotated[int, Query(ge=1, le=10**6)] = 1000) -> AlertList:
    records = []
    for alert in alerts.newest_first(db, limit):
        deliveries = [
            vars(delivery) | {"destination": backend.destinations.get(delivery.destination, "an earlier URL")}
            for delivery in alerts.deliveries(db, alert.id)
        ]
        records.append(AlertRecord.model_validate(vars(alert) | {"deliveries": deliveries}))
    return AlertList(alerts=records, destinations=list(backend.destinations.values()))


@router.post("/{alert_id}/acknowledge")
def acknowledge(db: Db, alert_id: RowId, browser: Browser = None) -> Acknowledged:
    with transaction(db):
        if not (alert := found(alerts.get(db, alert_id), "alert")).acknowledged:
            alerts.close(db, alert.id, acknowledged=True)
            history.note(db, f"Acknowledged the alert: {alert.message.rstrip('.')}", browser)
    return Acknowledged(acknowledged=True)


@router.post("/snooze")
def snooze_for(db: Db, minutes: Annotated[float, Body(embed=True, ge=0, le=7 * 24 * 60)]) -> Snoozed:
    """Zero ends a snooze."""
    now = time.time()
    snooze(db, now + 60 * minutes)
    return Snoozed(snoozed_until=snoozed_until(db, now))


@router.post("/test")
def send_test(backend: Daemon, db: Db) -> Destinations:
    if not backend.destinations:
        raise HTTPException(409, "There is nowhere to send it: add an address in Settings.")
    message = f"A test from the Pitwatch that watches {backend.folder.name}."
    with transaction(db):
        AlertBoard(db, list(backend.destinations)).announce(Kind.TEST, message, time.time())
    return Destinations(destinations=list(backend.destinations.values()))
