"""Sending one message to one Apprise URL. A URL is a secret, so failures are told in Pitwatch's words alone."""

import logging
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import structlog

from pitwatch.records import hash_of
from pitwatch.settings import AlertSettings, SettingsError

if TYPE_CHECKING:
    import apprise

# Apprise waits 4 s. A server that answers later has still passed the message on, and would get it again and again.
_CONNECT_SECONDS, _ANSWER_SECONDS = 10, 45
_CAUSES = {  # by what Apprise logs
    r"(?:error|code|status)[=: ]+([45]\d\d)\b": r"its server answered with error \1",
    r"Read timed out|TIMEOUT": "its server did not answer in time",
    r"CERTIFICATE_VERIFY|SSLError": "its server's certificate is not trusted",
    r"NameResolutionError|getaddrinfo|not known": "its server's name cannot be found; is the network down?",
    r"Connection error": "its server cannot be reached",
}
log = structlog.get_logger()


@dataclass(frozen=True)
class Destination:
    fingerprint: str
    label: str  # safe to show
    url: str = field(repr=False)
    service: apprise.Apprise = field(repr=False)

    def send(self, title: str, body: str) -> str | None:
        """Returns why it failed, or None once it is delivered."""
        with self.service.notify(body, title, body_format="text", log_level=logging.DEBUG) as result:
            if result:
                log.info("notified", destination=self.label)
                return None
            complaints = [entry for entry in result.logs() if entry.level != "DEBUG" or "Exception" in entry.message]
            cause = _cause_in(" ".join([result.status.name, *(entry.message for entry in complaints)]))
        log.warning("could not notify", destination=self.label, cause=cause)
        return cause


def destinations_of(settings: AlertSettings) -> list[Destination]:
    """One for each different URL. Raises SettingsError, naming a faulty one only by its position."""
    if not settings.urls:
        return []
    import apprise  # slow to load

    for name in ("apprise", "urllib3", "requests"):  # they log URLs, secrets and all
        logger = logging.getLogger(name)
        logger.propagate = False
        if not logger.handlers:
            logger.addHandler(logging.NullHandler())
    logging.getLogger("apprise").setLevel(logging.DEBUG)  # for `send` to read
    found = {}
    for position, secret in enumerate(settings.urls, 1):
        url, service = secret.get_secret_value(), apprise.Apprise()
        if not service.add(url):
            raise SettingsError(f"alerts.urls: number {position} is not a URL that Apprise understands")
        plugin = next(iter(service))
        plugin.socket_connect_timeout = max(plugin.socket_connect_timeout, _CONNECT_SECONDS)
        plugin.socket_read_timeout = max(plugin.socket_read_timeout, _ANSWER_SECONDS)
        fingerprint = hash_of(url.encode())[:8]
        found[fingerprint] = Destination(fingerprint, f"{plugin.service_name} (URL {position})", url, service)
    return list(found.values())


def _cause_in(logged: str) -> str:
    for sign, cause in _CAUSES.items():
        if match := re.search(sign, logged):
            return match.expand(cause)
    return "its server did not accept the message"
