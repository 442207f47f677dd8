"""The running daemon: intake, bursts, health and metrics."""

from pitwatch.service.daemon import Daemon

__all__ = ["Daemon"]
