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
    from pitwatch.training.marked_frames import MarkedFrame

_LEAST_FRAMES = 5
_LEAST_MARKS = 10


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
    """Teach the model this microscope, from labelled frames or from the reviews and pits marked on the page."""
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
            labels, marked, unread = _lessons(labelled_dir, settings)
            structlog.get_logger().info("reading", files=len(labels))
            samples, left_out = study(labels, settings.pits.radii, seed, effort)
            left_out += unread
            marked = marked if sum(len(frame.marks) for frame in marked) >= _LEAST_MARKS else []
            if len(samples) < _LEAST_FRAMES and not marked:
                few = f"There is too little data: {len(samples)} labelled frames. Give {_LEAST_FRAMES} at the least"
                more = f"To teach it pits, mark {_LEAST_MARKS} at the least on the page."
                raise LabelError(
                    "\n".join([f"{few}, and about 100 for a result that can be trusted.", more, *left_out])
                )
            samples = samples if len(samples) >= _LEAST_FRAMES else []
            from pitwatch.training.teach import Plan, teach

            # A run that is stopped or fails leaves no half-made model.
            out.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=out.parent) as scratch:
                mark_as_output(unfinished := Path(scratch, "model"))
                findings = teach(samples, marked, unfinished, settings, Plan(seed, effort, search, limit_ms))
                out.mkdir(exist_ok=True)
                for file in unfinished.iterdir():
                    file.replace(out / file.name)
        except (LabelError, ModelError) as error:
            fail(str(error))
    typer.echo("\n".join(findings))
    typer.echo(f"The model and its report (CARD.md) are in {out}. To use it, add --model or set model.dir.")
    if left_out:
        fail("\n".join(["These files were left out:", *left_out]), INCOMPLETE)


def _lessons(labelled_dir: Path | None, settings: Settings) -> tuple[list[Label], list[MarkedFrame], list[str]]:
    """Labelled frames, frames with marked pits, and why any of those were left out."""
    from pitwatch.capture import CaptureFolder
    from pitwatch.store import open_existing
    from pitwatch.store.database import bound_folder
    from pitwatch.training.labels import from_folders, from_reviews
    from pitwatch.training.marked_frames import marked_frames

    if labelled_dir:
        return from_folders(labelled_dir, settings.capture.pattern), [], []
    with closing(open_existing(settings.state.dir)) as db:
        folder = CaptureFolder(bound_folder(db) or settings.capture.required_dir())
        return from_reviews(db, folder), *marked_frames(db, folder)
