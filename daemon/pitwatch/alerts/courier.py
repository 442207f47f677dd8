"""Delivering the outbox through Apprise. Each destination has a thread, so that none delays frames or another."""

import logging
import queue
import sqlite3
import threading
import time
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from pitwatch.alerts.board import snoozed_until
from pitwatch.records import hash_of
from pitwatch.settings import AlertSettings, SettingsError
from pitwatch.store import Database, alerts, connect

if TYPE_CHECKING:
    import apprise

_TIMEOUT_SECONDS = 20
_POLL_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 120
log = structlog.get_logger()


@dataclass(frozen=True)
class Destination:
    fingerprint: str
    label: str  # safe to show
    url: str = field(repr=False)
    service: "apprise.Apprise" = field(repr=False)
    unstored: "queue.SimpleQueue[tuple[str, str]]" = field(default_factory=queue.SimpleQueue)

    def send(self, title: str, body: str) -> bool:
        sent = bool(self.service.notify(body, title, body_format="text", timeout=_TIMEOUT_SECONDS))
        (log.info if sent else log.warning)("notified" if sent else "could not notify", destination=self.label)
        return sent


def destinations_of(settings: AlertSettings) -> list[Destination]:
    if not settings.urls:
        return []
    import apprise  # slow to load

    for name in ("apprise", "urllib3", "requests"):  # they log URLs, secrets and all
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    found = {}
    for position, secret in enumerate(settings.urls, 1):
        url, service = secret.get_secret_value(), apprise.Apprise()
        if not service.add(url):
            raise SettingsError(f"alerts.urls: number {position} is not a URL that Apprise understands")
        fingerprint = hash_of(url.encode())[:8]
        found[fingerprint] = Destination(
            fingerprint, f"{next(iter(service)).service_name} (URL {position})", url, service
        )
    return list(found.values())


class Courier:
    def __init__(self, state: Path, destinations: list[Destination]) -> None:
        self._state, self._destinations = state, destinations
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._serve, args=[each], daemon=True) for each in destinations]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        deadline = time.monotonic() + 2
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(max(0, deadline - time.monotonic()))

    def deliver_now(self) -> None:
        """For a run that does not stay: send until each destination is done or fails."""
        with closing(connect(self._state)) as db:
            for destination in self._destinations:
                while self._send_next(db, destination, set()):
                    pass

    def send_unstored(self, title: str, body: str) -> None:
        """For when the database cannot be written."""
        for destination in self._destinations:
            destination.unstored.put((title, body))

    def _serve(self, destination: Destination) -> None:
        failures, pause = 0, 0.0
        sent: set[int] = set()
        with closing(connect(self._state)) as db:
            while not self._stopping.wait(pause):
                try:
                    outcome = self._send_next(db, destination, sent)
                except sqlite3.Error:
                    outcome = False
                failures = failures + 1 if outcome is False else 0
                pause = {True: 0, None: _POLL_SECONDS, False: min(2 ** min(failures, 9), _LONGEST_PAUSE_SECONDS)}[
                    outcome
                ]

    def _send_next(self, db: Database, destination: Destination, sent: set[int]) -> bool | None:
        """None if there was nothing to send. `sent` holds a delivery until it is stored, so that it is not repeated."""
        if not destination.unstored.empty():
            message = destination.unstored.get()
            if not (delivered := destination.send(*message)):
                destination.unstored.put(message)
            return delivered
        row = alerts.next_to_send(db, destination.fingerprint, tests_only=bool(snoozed_until(db, time.time())))
        if row is None:
            return None
        if delivered := row.id in sent or destination.send(row.title, row.body):
            sent.add(row.id)
        alerts.note_attempt(db, row, delivered)
        sent.discard(row.id)
        return delivered
