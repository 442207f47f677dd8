"""Letting requests go before background work, since Python's threads share one core."""

import contextlib
import threading
from collections.abc import Iterator

_LONGEST_WAIT_SECONDS = 0.5


class Demand:
    def __init__(self) -> None:
        self._requests = 0
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def answering(self) -> Iterator[None]:
        """Around each request."""
        with self._changed:
            self._requests += 1
        try:
            yield
        finally:
            with self._changed:
                self._requests -= 1
                self._changed.notify_all()

    def give_way(self) -> None:
        """Between two steps of background work. A stream of requests only slows it down."""
        with self._changed:
            self._changed.wait_for(lambda: not self._requests, _LONGEST_WAIT_SECONDS)
