from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pitwatch.cli.common import Effort, Seed, command_session, require_training_extra


class NetworkName(StrEnum):
    CLASSIFIER = "classifier"
    GAUGE = "gauge"
    FINDER = "finder"
    EXAMINER = "examiner"


class Look(StrEnum):
    SIDE_LIT = "side-lit"
    TRACED = "traced"
    BOWL = "bowl"
    WHITE = "white"
    HALOED = "haloed"


def build_model(
    out: Annotated[Path, typer.Option(metavar="MODEL_DIR", help="Where to write the model.")],
    seed: Seed = 1,
    effort: Effort = 1.0,
    only: Annotated[
        NetworkName | None, typer.Option(help="Train one network and keep the rest. A finder brings a new examiner.")
    ] = None,
    without: Annotated[Look | None, typer.Option(help="Never show it this look, to test how it fares on it.")] = None,
) -> None:
    """Train a model on simulated frames, as the shipped one was."""
    require_training_extra()
    with command_session():
        from pitwatch.training.build import Order, build

        build(Order(out, seed, effort, without), [only] if only else list(NetworkName))
    typer.echo(f"Wrote the model and its card to {out}")
