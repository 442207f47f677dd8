import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

from pitwatch.cli.common import INCOMPLETE, Config, ModelFolder, command_session, fail

_PLOT_FILE = "focus-curve.png"


def focus(
    stack_dir: Annotated[Path, typer.Argument(exists=True, help="One field through focus, numbered in that order.")],
    out: Annotated[Path, typer.Option(metavar="MODEL_DIR", help="A new folder for the model, its curve and a plot.")],
    turned: Annotated[
        Literal["forward", "clockwise", "anticlockwise", "up", "down"],
        typer.Option(help="Which way the focus went through the stack. Advice will use these words."),
    ] = "forward",
    add: Annotated[bool, typer.Option("--add", help="Keep the model's curve, and add these pits to it.")] = False,
    config: Config = None,
    model: ModelFolder = None,
) -> None:
    """Learn how focus moves this microscope's radii, so that they can be corrected."""
    with command_session():
        from pitwatch.capture import mark_as_output
        from pitwatch.focusing.ways import Way
        from pitwatch.pipeline import WorkerError, WorkerPool
        from pitwatch.reports.focus import focus_figure, focus_report
        from pitwatch.settings import load_settings
        from pitwatch.worker.jobs import LearnFocus

        settings = load_settings(config, model=model)
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            fail(f"{out} is not empty. Name a new folder, so that you can go back to the model in use.")
        # A run that is stopped or fails leaves no half-made model.
        out.parent.mkdir(parents=True, exist_ok=True)
        with WorkerPool(settings, 1) as pool, tempfile.TemporaryDirectory(prefix=".", dir=out.parent) as scratch:
            mark_as_output(unfinished := Path(scratch, "model"))
            try:
                lesson = pool.submit(LearnFocus(unfinished, _frames_in(stack_dir), Way(turned), add)).result()
            except WorkerError as error:
                lesson = f"The stack cannot be used. {error}"
            if isinstance(lesson, str):
                fail(lesson, INCOMPLETE)
            focus_figure(lesson).savefig(unfinished / _PLOT_FILE, dpi=120)
            out.mkdir(exist_ok=True)
            for file in unfinished.iterdir():
                file.replace(out / file.name)
    typer.echo(focus_report(lesson))
    typer.echo(f"The model and a plot ({_PLOT_FILE}) are in {out}. To use it, add --model or set model.dir.")


def _frames_in(stack: Path) -> tuple[Path, ...]:
    """Subfolders are not searched: they would be other fields."""
    from pitwatch.capture import CaptureFolder

    if stack.is_file():
        return (stack,)
    folder = CaptureFolder(stack)
    return tuple(file for file in stack.iterdir() if file.is_file() and folder.frame_path(str(file)))
