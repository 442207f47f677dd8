"""systemd's notification protocol. Without its socket, as on other systems, this does nothing."""

import contextlib
import os
import socket
import sys


def notify(message: str) -> None:
    if sys.platform != "win32" and (address := os.environ.get("NOTIFY_SOCKET")):
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
