from pathlib import Path
from typing import Annotated

import typer

from pitwatch.cli.common import INCOMPLETE, fail, with_progress


def simulate(
    out_dir: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    chips: Annotated[int, typer.Option(min=1, help="Each has its own kind of pit and microscope.")] = 1,
    bursts: Annotated[int, typer.Option(min=1, help="For each chip.")] = 2,
    frames: Annotated[int, typer.Option(min=1, help="In each burst.")] = 140,
    width: Annotated[int, typer.Option(min=320, max=8000)] = 2048,
    height: Annotated[int, typer.Option(min=240, max=8000)] = 1536,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Draw whole chips as a microscope would save them, with the exact truth in truth.jsonl."""
    from pitwatch.simulate import TRUTH_FILE, random_chip, write_chip

    if out_dir.exists() and (not out_dir.is_dir() or any(out_dir.iterdir())):
        fail(f"{out_dir} is not an empty folder. Simulated frames must not be mixed with others.")
    files = (
        file
        for number in range(1, chips + 1)
        for file in write_chip(
            out_dir, f"series1/chip{number:02}", random_chip((seed, number), frames, width, height), bursts
        )
    )
    try:
        count = sum(1 for _ in with_progress(files, "Drawing", chips * bursts * frames))
    except OSError as error:
        fail(f"{out_dir} cannot be written: {error.strerror}.", INCOMPLETE)
    typer.echo(f"Wrote {count} frames and {TRUTH_FILE} to {out_dir}")
