"""The list of commands."""

from typing import Annotated

import typer

from pitwatch.cli import (
    backup,
    build_model,
    calibrate,
    check,
    chips,
    demo,
    export,
    focus,
    measure,
    reanalyse,
    run,
    simulate,
    spectrum,
    train,
)
from pitwatch.cli.common import Config, ModelFolder, Port, State, fail

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    run.run,
    demo.demo,
    measure.measure,
    focus.focus,
    export.export,
    calibrate.calibrate,
    spectrum.spectrum,
    check.check,
    backup.backup,
    reanalyse.reanalyse,
    train.train,
    simulate.simulate,
    build_model.build_model,
):
    app.command()(command)
app.add_typer(chips.app, name="chips")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"pitwatch {version('pitwatch')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def pitwatch(
    context: typer.Context,
    port: Port = None,
    config: Config = None,
    state: State = None,
    model: ModelFolder = None,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Measure the pits of CR-39 detectors while they are being photographed.

    With no command, it starts watching and opens the page in a browser.
    """
    if context.invoked_subcommand is None:
        run.start(port, config, state, model)
    elif any(option is not None for option in (port, config, state, model)):
        fail(f"Options follow the command's name, as in: pitwatch {context.invoked_subcommand} --state DIR")
