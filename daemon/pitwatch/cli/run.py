import threading
from typing import TYPE_CHECKING, Annotated

import typer

from pitwatch.cli import desktop
from pitwatch.cli.common import (
    INCOMPLETE,
    CaptureDir,
    Config,
    ModelFolder,
    Port,
    State,
    command_session,
    fail,
    on_stop_signal,
    start_logging,
)

if TYPE_CHECKING:
    from pitwatch.settings import Settings, Sources


def run(
    capture_dir: CaptureDir = None,
    once: Annotated[bool, typer.Option("--once", help="Process what is there, print a summary and exit.")] = False,
    port: Port = None,
    config: Config = None,
    state: State = None,
    model: ModelFolder = None,
) -> None:
    """Watch a capture folder and serve the status page. With no folder set, the page asks for one."""
    with command_session():
        from pitwatch.settings import Sources

        sources = Sources.gather(config, capture_dir=capture_dir, port=port, state=state, model=model)
        if once:
            _run_once(sources.load())
        else:
            _serve(sources, show_page=False)


def start(port: Port, config: Config, state: State, model: ModelFolder) -> None:
    """What `pitwatch` does with no command: show the page, and start watching unless that is under way."""
    with command_session():
        from pitwatch.service.state import owner_of
        from pitwatch.settings import Sources
        from pitwatch.web.server import page_address

        sources = Sources.gather(config, port=port, state=state, model=model)
        settings = sources.load()
        if owner_of(settings.state.dir):
            url = page_address(settings.web.host, settings.web.port)
            typer.echo(f"Pitwatch is already running. Its page is at {url} unless it was given another port.")
            desktop.open_page(url)
        else:
            _serve(sources, show_page=True)


def _serve(sources: Sources, show_page: bool) -> None:
    from pitwatch.service.supervisor import Supervisor

    supervisor = Supervisor(sources)
    if desktop.WINDOWLESS:
        start_logging(desktop.log_file_in(supervisor.settings.state.dir))

    def on_ready(url: str) -> None:
        if show_page or supervisor.settings.capture.dir is None:
            threading.Thread(target=desktop.open_page, args=[url], daemon=True).start()

    on_stop_signal(supervisor.stop)
    supervisor.serve(on_ready)


def _run_once(settings: Settings) -> None:
    from pitwatch.reports.text import chip_lines
    from pitwatch.service import Daemon
    from pitwatch.store import alerts

    daemon = Daemon(settings)
    on_stop_signal(daemon.stop)
    with daemon:
        failures = daemon.run_once()
        chips = sorted(daemon.summaries.all(daemon.db), key=lambda chip: chip.id)
        lines = [line for chip in chips for line in chip_lines(chip.model_dump(mode="json"))]
        lines = lines or ["No frames were found."]
        active = [alert for alert in alerts.newest_first(daemon.db, -1) if alert.active]
        typer.echo("\n".join(lines + [f"{alert.kind}: {alert.message}" for alert in active]))
    if failures:
        fail("\n".join(failures), INCOMPLETE)
