"""The JSON API and the status page. `web.server` is imported by name, since FastAPI is slow to load."""

from pitwatch.web.backend import Backend, Pulse

__all__ = ["Backend", "Pulse"]
