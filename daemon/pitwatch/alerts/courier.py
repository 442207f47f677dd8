"""Delivering the outbox. Each destination has a thread, so that none delays frames or another."""

import sqlite3
import threading
import time
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path

from pitwatch.alerts.board import snoozed_until
from pitwatch.alerts.destinations import Destination
from pitwatch.store import Database, alerts, connect
from pitwatch.store.alerts import Delivery

_POLL_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 120
# By fingerprint. After a change of settings, a new courier must wait for a delivery that the old one has under way.
_TURNS: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


class _Route:
    """The way to one destination. Retries back off, but a new message, such as a test, is tried at once."""

    def __init__(self, destination: Destination) -> None:
        self.destination = destination
        self.failure: str | None = None  # why the last try failed
        self.unstored: tuple[str, str] | None = None  # a title and body that go before the outbox
        self._failures, self._retry_at = 0, 0.0
        self._newest_seen = 0
        self._unrecorded: Delivery | None = None  # delivered, but the database has yet to hear of it

    def send_next(self, db: Database, use_outbox: bool) -> bool:
        """Whether something was delivered."""
        waiting = None
        if use_outbox:
            with suppress(sqlite3.Error):
                self._record_delivery(db)
                snoozed = snoozed_until(db, time.time()) is not None
                waiting = alerts.next_to_send(db, self.destination.fingerprint, tests_only=snoozed)
        if waiting and waiting.id > self._newest_seen:
            self._newest_seen, self._retry_at = waiting.id, 0
        if time.monotonic() < self._retry_at:
            return False
        if self.unstored:
            if self._send(*self.unstored):
                self.unstored = None
        elif waiting:
            if self._send(waiting.title, waiting.body):
                self._unrecorded = waiting
                self._record_delivery(db)
            else:
                alerts.note_attempt(db, waiting, delivered=False)
        else:
            return False
        return self.failure is None

    def _send(self, title: str, body: str) -> bool:
        self.failure = self.destination.send(title, body)
        self._failures = self._failures + 1 if self.failure else 0
        self._retry_at = time.monotonic() + min(2**self._failures, _LONGEST_PAUSE_SECONDS) if self.failure else 0
        return self.failure is None

    def _record_delivery(self, db: Database) -> None:
        if self._unrecorded:
            alerts.note_attempt(db, self._unrecorded, delivered=True)
            self._unrecorded = None


class Courier:
    def __init__(self, state: Path, destinations: list[Destination]) -> None:
        self._state, self._routes = state, [_Route(destination) for destination in destinations]
        self._stopping, self._outbox_is_current = threading.Event(), True
        self._threads = [threading.Thread(target=self._serve, args=[each], daemon=True) for each in self._routes]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        deadline = time.monotonic() + 2
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(max(0, deadline - time.monotonic()))

    def failures(self) -> dict[str, str]:
        """Why the last try failed, by the label of each destination where it did."""
        return {route.destination.label: cause for route in self._routes if (cause := route.failure)}

    def deliver_now(self) -> None:
        """For a run that does not stay: send until each destination is done or fails."""
        with closing(connect(self._state)) as db:
            for route in self._routes:
                while route.send_next(db, use_outbox=True):
                    pass

    def send_unstored(self, title: str, body: str) -> None:
        """For when the database cannot be written. The outbox may hold an old "recovered", so it waits for `resume`."""
        self._outbox_is_current = False
        for route in self._routes:
            route.unstored = title, body

    def resume(self) -> None:
        """The database has been written again."""
        self._outbox_is_current = True

    def _serve(self, route: _Route) -> None:
        delivered = True
        with closing(connect(self._state)) as db:
            while not self._stopping.wait(0 if delivered else _POLL_SECONDS):
                delivered = False
                with _TURNS[route.destination.fingerprint], suppress(sqlite3.Error):
                    delivered = route.send_next(db, self._outbox_is_current)
