"""What the commands share: options, logging and exit statuses."""

import contextlib
import importlib.util
import io
import os
import signal
import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn, TextIO, cast

import typer

from pitwatch.cli import desktop

if TYPE_CHECKING:
    from pitwatch.chips import Summaries
    from pitwatch.store import Database

INCOMPLETE, WRONG_USAGE = 1, 2

CaptureDir = Annotated[Path | None, typer.Argument(help="Where the microscope saves its frames.")]
Config = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="A settings file (TOML).")]
State = Annotated[Path | None, typer.Option("--state", metavar="DIR", help="Where results are kept.")]
ModelFolder = Annotated[Path | None, typer.Option("--model", metavar="DIR", help="A model other than the shipped one.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
PlotFolder = Annotated[Path | None, typer.Option("--out", metavar="DIR", help="Also save plots and tables.")]
Port = Annotated[int | None, typer.Option("--port", help="The status page's port.  [default: 8039]")]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed draws the same frames.")]
Effort = Annotated[float, typer.Option(min=0.001, max=20, help="Scales the frames simulated and the steps trained.")]


def fail(message: str, status: int = WRONG_USAGE) -> NoReturn:
    typer.echo(message, err=True)
    if desktop.WINDOWLESS:
        desktop.show_failure(message)
    raise typer.Exit(status)


def require_training_extra() -> None:
    if not all(map(importlib.util.find_spec, ("tensorflow", "optuna"))):
        fail('Training needs the `train` extra. In the Pitwatch folder, run: pip install -c constraints.txt ".[train]"')
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


class _Log:
    """A log that cannot be written, as on a full disk, must not end the program."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        with contextlib.suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with contextlib.suppress(OSError):
            self._stream.flush()


def start_logging(stream: TextIO) -> None:
    """As lines for people on a terminal, and as JSON elsewhere."""
    import logging

    import structlog

    terminal = stream.isatty()
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("%H:%M:%S" if terminal else "iso", utc=not terminal),
            structlog.dev.ConsoleRenderer(sort_keys=False, pad_event_to=8, repr_native_str=True)
            if terminal
            else structlog.processors.JSONRenderer(),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=structlog.WriteLoggerFactory(cast(TextIO, _Log(stream))),
    )


@contextlib.contextmanager
def command_session() -> Iterator[None]:
    """Send logs to standard error, and turn the user's mistakes into messages."""
    from pitwatch.chips.calibrations import UnknownNameError
    from pitwatch.chips.table import TableError
    from pitwatch.physics.specimen import PhysicsError
    from pitwatch.pipeline import WorkerStartError
    from pitwatch.settings import SettingsError
    from pitwatch.store import StateError

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.stderr:
        start_logging(sys.stderr)
    try:
        yield
    except (SettingsError, StateError, WorkerStartError, UnknownNameError) as error:
        fail(str(error))
    except (PhysicsError, TableError, sqlite3.DatabaseError) as error:
        fail(str(error), INCOMPLETE)
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}." if error.filename else str(error), INCOMPLETE)


@contextlib.contextmanager
def stored_results(config: Path | None, state: Path | None) -> Iterator[tuple[Database, Summaries]]:
    """A command session on an existing state folder, which the daemon may be using."""
    with command_session():
        from pitwatch.chips import Summaries
        from pitwatch.settings import load_settings
        from pitwatch.store import open_existing

        settings = load_settings(config, state=state)
        with contextlib.closing(open_existing(settings.state.dir)) as db:
            yield db, Summaries(settings)


def with_progress[Item](items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total, console=Console(stderr=True))


def on_stop_signal(stop: Callable[[], None]) -> None:
    """Windows has no SIGTERM to speak of; it sends SIGBREAK for Ctrl+Break and for a closed console."""
    for number in (signal.SIGINT, getattr(signal, "SIGBREAK", signal.SIGTERM)):
        signal.signal(number, lambda *_: stop())
