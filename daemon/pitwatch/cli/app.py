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
    measure,
    reanalyse,
    run,
    simulate,
    spectrum,
    train,
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    run.run,
    demo.demo,
    measure.measure,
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


@app.callback()
def pitwatch(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Measure the pits of CR-39 detectors while they are being photographed."""
