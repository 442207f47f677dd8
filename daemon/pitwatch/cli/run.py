from typing import Annotated

import typer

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
)


def run(
    capture_dir: CaptureDir = None,
    once: Annotated[bool, typer.Option("--once", help="Process what is there, print a summary and exit.")] = False,
    port: Port = None,
    config: Config = None,
    state: State = None,
    model: ModelFolder = None,
) -> None:
    """Watch a capture folder and serve the status page."""
    with command_session():
        from pitwatch.reports.text import chip_lines
        from pitwatch.service import Daemon
        from pitwatch.settings import load_settings
        from pitwatch.store import alerts

        settings = load_settings(config, capture_dir=capture_dir, port=port, state=state, model=model)
        daemon = Daemon(settings)
        on_stop_signal(daemon.stop)
        with daemon:
            if not once:
                daemon.serve()
                return
            failures = daemon.run_once()
            chips = sorted(daemon.summaries.all(daemon.db), key=lambda chip: chip.id)
            lines = [line for chip in chips for line in chip_lines(chip.model_dump(mode="json"))] or [
                "No frames were found."
            ]
            active = [alert for alert in alerts.newest_first(daemon.db, -1) if alert.active]
            typer.echo("\n".join(lines + [f"{alert.kind}: {alert.message}" for alert in active]))
        if failures:
            fail("\n".join(failures), INCOMPLETE)
