import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pitwatch.cli.common import INCOMPLETE, AsJson, Config, ModelFolder, command_session

if TYPE_CHECKING:
    from concurrent.futures import Future

    from pitwatch.records import FileResult, Reading


def measure(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...")],
    as_json: AsJson = False,
    overlay: Annotated[Path | None, typer.Option(metavar="DIR", help="Save each frame with its pits circled.")] = None,
    config: Config = None,
    model: ModelFolder = None,
) -> None:
    """Judge and measure images. Nothing is stored."""
    with command_session():
        from pitwatch.pipeline import AnalyseFile, WorkerPool
        from pitwatch.records import Verdict, as_text
        from pitwatch.reports.readings import reading_record
        from pitwatch.settings import load_settings

        settings = load_settings(config, model=model)
        unreadable = False
        taken = {str(Path(image).resolve()).casefold() for image in images}
        with WorkerPool(settings, min(len(images), settings.workers.count)) as pool:
            answers = [pool.submit(AnalyseFile(Path(image))) for image in images]
            for image, answer in zip(images, answers, strict=True):
                readings = _readings(answer)
                for page, reading in enumerate(readings):
                    record = {"path": as_text(os.fsencode(image)), "page": page} | reading_record(reading)
                    typer.echo(json.dumps(record) if as_json else _line(record, len(readings) > 1))
                unreadable |= readings[-1].verdict is Verdict.UNREADABLE
                if overlay and readings[-1].verdict is not Verdict.UNREADABLE:
                    _save_overlays(Path(image), readings, overlay, taken)
    raise typer.Exit(INCOMPLETE if unreadable else 0)


def _readings(answer: Future[FileResult]) -> list[Reading]:
    from pitwatch.pipeline import WorkerError
    from pitwatch.records import Reading

    try:
        return answer.result().readings
    except WorkerError as error:
        return [Reading.unreadable(str(error))]
    except OSError as error:
        return [Reading.unreadable(f"It cannot be opened: {error.strerror}.")]


def _line(record: dict[str, Any], paged: bool) -> str:
    name = record["path"] + (f" page {record['page']}" if paged else "")
    radii = [pit["radius"] for pit in record["pits"]]
    mean = f" Mean radius {sum(radii) / len(radii):.2f} px." if radii else ""
    return f"{name}: {record['verdict']} ({record['confidence']:.0%}). {record['reason']}{mean}"


def _save_overlays(image: Path, readings: list[Reading], folder: Path, taken: set[str]) -> None:
    """`taken` holds the inputs and earlier overlays, none of which may be overwritten."""
    from pitwatch.capture import mark_as_output
    from pitwatch.capture.folder import OVERLAY_SUFFIX
    from pitwatch.decoding import decode, read_bytes
    from pitwatch.reports.overlay import overlay_png

    mark_as_output(folder)
    for frame, reading in zip(decode(read_bytes(image)), readings, strict=False):
        names = (f"{image.stem}{f'-{copy}' if copy > 1 else ''}{OVERLAY_SUFFIX}" for copy in range(1, len(taken) + 2))
        file = next(file for name in names if str(file := (folder / name).resolve()).casefold() not in taken)
        taken.add(str(file).casefold())
        file.write_bytes(overlay_png(frame, reading.pits))
