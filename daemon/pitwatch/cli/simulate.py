from pathlib import Path
from typing import Annotated

import typer

from pitwatch.cli.common import command_session, fail, with_progress


def simulate(
    out_dir: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    chips: Annotated[int, typer.Option(min=1, help="Each has its own kind of pit and microscope.")] = 1,
    bursts: Annotated[int, typer.Option(min=1, help="For each chip.")] = 2,
    frames: Annotated[int | None, typer.Option(min=1, help="In each burst: 140, or 6 with --series.")] = None,
    series: Annotated[
        bool, typer.Option("--series", help="Instead, a calibration series, a shot, a blank and chips.csv.")
    ] = False,
    width: Annotated[int, typer.Option(min=320, max=8000)] = 2048,
    height: Annotated[int, typer.Option(min=240, max=8000)] = 1536,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Draw whole chips as a microscope would save them, with the exact truth in truth.jsonl."""
    from pitwatch.simulate import TRUTH_FILE, random_chip, write_chip
    from pitwatch.simulate.series import BEAMS, BLANK_FRAMES, SHOT_FRAMES, series_table, write_series

    if out_dir.exists() and (not out_dir.is_dir() or any(out_dir.iterdir())):
        fail(f"{out_dir} is not an empty folder. Simulated frames must not be mixed with others.")
    with command_session():
        out_dir.mkdir(parents=True, exist_ok=True)
        if series:
            (out_dir / "chips.csv").write_text(series_table(), encoding="utf-8")
            files, total = (
                write_series(out_dir, frames or 6, seed),
                (len(BEAMS) + SHOT_FRAMES + BLANK_FRAMES) * (frames or 6),
            )
        else:
            drawn = {
                number: random_chip((seed, number), frames or 140, width, height) for number in range(1, chips + 1)
            }
            files = (
                file for n, chip in drawn.items() for file in write_chip(out_dir, f"series1/chip{n:02}", chip, bursts)
            )
            total = chips * bursts * (frames or 140)
        count = sum(1 for _ in with_progress(files, "Drawing", total))
    typer.echo(f"Wrote {count} frames and {TRUTH_FILE} to {out_dir}")
