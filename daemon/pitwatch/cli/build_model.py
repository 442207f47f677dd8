import importlib.util
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pitwatch.cli.common import command_session, fail


class NetworkName(StrEnum):
    CLASSIFIER = "classifier"
    FINDER = "finder"


def build_model(
    out: Annotated[Path, typer.Option(metavar="MODEL_DIR", help="Where to write the model.")],
    seed: Annotated[int, typer.Option(min=0)] = 1,
    effort: Annotated[float, typer.Option(min=0.001, help="Scales the frames simulated and the steps trained.")] = 1.0,
    only: Annotated[NetworkName | None, typer.Option(help="Train one network, and keep the other.")] = None,
) -> None:
    """Train a model on simulated frames, as the shipped one was."""
    if not importlib.util.find_spec("tensorflow"):
        fail('Training needs TensorFlow. In the Pitwatch folder, run: pip install -c constraints.txt ".[train]"')
    with command_session():
        from pitwatch.training.build import build

        build(out, [only] if only else list(NetworkName), seed, effort)
    typer.echo(f"Wrote the model and its card to {out}")
