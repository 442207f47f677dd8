import tempfile
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pitwatch.cli.common import (
    INCOMPLETE,
    Config,
    Effort,
    Seed,
    State,
    command_session,
    fail,
    require_training_extra,
)

if TYPE_CHECKING:
    from pitwatch.settings import Settings
    from pitwatch.training.labels import Label

_LEAST_FRAMES = 5


def train(
    out: Annotated[Path, typer.Option(metavar="MODEL_DIR", help="A new folder for the model and its report.")],
    labelled_dir: Annotated[
        Path | None, typer.Argument(help="Holds a folder of frames for each verdict. [default: the page's reviews]")
    ] = None,
    search: Annotated[
        float, typer.Option(metavar="MINUTES", min=0, max=10_000, help="Also search for a better network.")
    ] = 0,
    limit_ms: Annotated[float, typer.Option(min=0, help="The longest that a searched network may take a frame.")] = 3,
    seed: Seed = 1,
    effort: Effort = 1.0,
    config: Config = None,
    state: State = None,
    model: Annotated[Path | None, typer.Option(metavar="DIR", help="The model in use, to compare with.")] = None,
) -> None:
    """Teach the model this microscope, from labelled frames or from the reviews made on the page."""
    require_training_extra()
    with command_session():
        import structlog

        from pitwatch.capture import mark_as_output
        from pitwatch.settings import load_settings
        from pitwatch.training.labels import LabelError
        from pitwatch.training.study import study
        from pitwatch.vision import ModelError, load_model

        settings = load_settings(config, state=state, model=model)
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            fail(f"{out} is not empty. Name a new folder, so that you can go back to the model in use.")
        try:
            load_model(settings.model.dir)  # a damaged one is refused before the long part
            labels = _labels(labelled_dir, settings)
            structlog.get_logger().info("reading", files=len(labels))
            samples, left_out = study(labels, settings.pits.radii, seed, effort)
            if len(samples) < _LEAST_FRAMES:
                few = f"There is too little data: {len(samples)} labelled frames. Give {_LEAST_FRAMES} at the least"
                raise LabelError("\n".join([f"{few}, and about 100 for a result that can be trusted.", *left_out]))
            from pitwatch.training.teach import Plan, teach

            # A run that is stopped or fails leaves no half-made model.
            out.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=out.parent) as scratch:
                mark_as_output(unfinished := Path(scratch, "model"))
                findings = teach(samples, unfinished, settings, Plan(seed, effort, search, limit_ms))
                out.mkdir(exist_ok=True)
                for file in unfinished.iterdir():
                    file.replace(out / file.name)
        except (LabelError, ModelError) as error:
            fail(str(error))
    typer.echo("\n".join(findings))
    typer.echo(f"The model and its report (CARD.md) are in {out}. To use it, add --model or set model.dir.")
    if left_out:
        fail("\n".join(["These files were left out:", *left_out]), INCOMPLETE)


def _labels(labelled_dir: Path | None, settings: "Settings") -> "list[Label]":
    from pitwatch.capture import CaptureFolder
    from pitwatch.store import open_existing
    from pitwatch.store.database import bound_folder
    from pitwatch.training.labels import from_folders, from_reviews

    if labelled_dir:
        return from_folders(labelled_dir, settings.capture.pattern)
    with closing(open_existing(settings.state.dir)) as db:
        return from_reviews(db, CaptureFolder(bound_folder(db) or settings.capture.required_dir()))
