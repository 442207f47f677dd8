from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pitwatch.cli.common import Effort, Seed, command_session, require_training_extra


class NetworkName(StrEnum):
    CLASSIFIER = "classifier"
    FINDER = "finder"


def build_model(
    out: Annotated[Path, typer.Option(metavar="MODEL_DIR", help="Where to write the model.")],
    seed: Seed = 1,
    effort: Effort = 1.0,
    only: Annotated[NetworkName | None, typer.Option(help="Train one network, and keep the other.")] = None,
) -> None:
    """Train a model on simulated frames, as the shipped one was."""
    require_training_extra()
    with command_session():
        from pitwatch.training.build import build

        build(out, [only] if only else list(NetworkName), seed, effort)
    typer.echo(f"Wrote the model and its card to {out}")
