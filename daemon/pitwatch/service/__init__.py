"""The running daemon: its main loop, background work, health and metrics."""

from pitwatch.service.daemon import Daemon

__all__ = ["Daemon"]
