import typer

from pitwatch.cli.common import INCOMPLETE, CaptureDir, Config, ModelFolder, Port, State, command_session

_MOST_LISTED = 60


def _burst_in_words(name: str | None) -> str:
    if name is None:
        return "bursts by pauses"
    return f"burst {name}" if name[0].isdigit() else name


def check(
    capture_dir: CaptureDir = None,
    port: Port = None,
    config: Config = None,
    state: State = None,
    model: ModelFolder = None,
) -> None:
    """Test the settings, folders, disk, model and port, and show where each frame would go."""
    with command_session():
        from pitwatch.service.checkup import Checkup
        from pitwatch.settings import load_settings

        checkup = Checkup(load_settings(config, capture_dir=capture_dir, port=port, state=state, model=model))
        typer.echo("ok       settings: They are valid.")
        sound = True
        for subject, in_order, finding in checkup.run():
            typer.echo(f"{'ok' if in_order else 'PROBLEM':9}{subject}: {finding}")
            sound &= in_order
    places = sorted(checkup.places.items(), key=lambda item: (item[0].chip, item[0].burst or ""))
    for place, count in places[:_MOST_LISTED]:
        typer.echo(f"  chip {place.chip}, {_burst_in_words(place.burst)}: {count} frames")
    if len(places) > _MOST_LISTED:
        typer.echo(f"  and {len(places) - _MOST_LISTED} more bursts")
    raise typer.Exit(0 if sound else INCOMPLETE)
