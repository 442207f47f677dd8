"""Everything about a chip, as a folder to take away."""

import base64
import html
import json
import re
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from pitwatch.capture import CaptureFolder, mark_as_output
from pitwatch.capture.folder import OVERLAY_SUFFIX, is_output
from pitwatch.chips import Summaries
from pitwatch.chips.calibrations import chips_named
from pitwatch.chips.fates import Fate
from pitwatch.decoding import UnreadableError, decode, read_bytes
from pitwatch.records import Table, Verdict, as_text, hash_of, usable
from pitwatch.reports import plots, tables
from pitwatch.reports.overlay import overlay_png
from pitwatch.reports.text import chip_lines
from pitwatch.store import Database, chips, frames, transaction
from pitwatch.store.database import bound_folder
from pitwatch.store.frames import Frame

_SUBFOLDERS = ("selected", "overlays", "tables")
_STYLE = """body{font:15px/1.5 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem}img{max-width:100%}
table{border-collapse:collapse;font-size:.85rem}td,th{border-top:1px solid #ccc;padding:.2rem .6rem;text-align:left}
pre{white-space:pre-wrap}"""


class ExportError(Exception):
    """The export would harm something; the message says what."""


def safe_name(name: str) -> str:
    """A file name that is allowed on every system, and cannot lead out of its folder."""
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]|^\.|[. ]$', "_", name) or "_"


class Exporter:
    """Of the named chips and series, or of all. Making one checks the destination; `run` writes."""

    def __init__(self, db: Database, summaries: Summaries, names: Sequence[str], out: Path) -> None:
        rows = [row for name in names for row in chips_named(db, name, series=True, chip=True)] or chips.newest_first(
            db
        )
        self.chips = {row.name: out.joinpath(*map(safe_name, row.name.split("/"))) for row in rows}
        self.steps = sum(
            1 + sum(map(is_selected, frames.of_chip(db, row.id))) for row in {row.id: row for row in rows}.values()
        )
        self._db, self._summaries, self._out = db, summaries, out
        self._capture = CaptureFolder(bound_folder(db) or out)
        if len(set(self.chips.values())) < len(self.chips):
            raise ExportError("Two of these chips would share a folder name. Export them apart.")
        for folder in self.chips.values():
            in_capture = folder.resolve().is_relative_to(self._capture.root)
            for each in [folder] * in_capture + [folder / name for name in _SUBFOLDERS]:
                if each.exists() and not is_output(each):
                    raise ExportError(f"{each} was not made by Pitwatch, and would be changed. Export elsewhere.")

    def run(self) -> Iterator[str | None]:
        """Yields for each chip and each good frame: None, or what could not be exported."""
        mark_as_output(self._out)
        for chip, folder in sorted(self.chips.items()):
            yield from _export_chip(self._db, self._summaries, self._capture, chip, folder)
            yield None


def _export_chip(
    db: Database, summaries: Summaries, capture: CaptureFolder, chip: str, folder: Path
) -> Iterator[str | None]:
    with transaction(db, reading=True):  # the daemon may be adding frames
        report = summaries.current(db, chip)
        every = sorted(frames.of_chip(db, report.key), key=frames.in_shooting_order)
        used = summaries.frames_used(db, chips.with_id(db, report.key))
    summary = report.model_dump(mode="json")
    counted = [(frame, reading.pits[share.has(Fate.COUNTED)]) for frame, reading, share in used]
    good = [(frame, reading.pits) for frame, reading, _ in used if is_selected(frame)]
    selected = {frame.id for frame, _ in good}
    mark_as_output(folder)
    for name in _SUBFOLDERS:  # an earlier export may hold frames since rejected
        shutil.rmtree(folder / name, ignore_errors=True)
        mark_as_output(folder / name)
    record = {
        "pitwatch": version("pitwatch"),
        "exported_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "analyses": summary["analyses"],
        "settings": summaries.settings.model_dump(mode="json", include={"pits", "histogram", "burst", "optics"}),
        "xxh128": {as_text(frame.path): frame.content_hash for frame in every},
    }
    histogram = plots.save(plots.histogram_figure(summary), folder / "histogram")
    for name, content in {
        "pits.csv": tables.pits_csv(counted),
        "frames.csv": tables.frames_csv(every),
        "discarded.csv": tables.frames_csv(frame for frame in every if frame.id not in selected),
        "summary.json": json.dumps(summary, indent=2).encode(),
        "record.json": json.dumps(record, indent=2).encode(),
        "report.html": _report(chip_lines(summary), histogram, every, {**record, "xxh128": "see the table"}).encode(),
    }.items():
        (folder / name).write_bytes(content)

    with ThreadPoolExecutor(summaries.settings.workers.count) as threads:
        yield from threads.map(lambda each: _export_frame(capture, folder, *each), good)


def _export_frame(capture: CaptureFolder, folder: Path, frame: Frame, pits: Table) -> str | None:
    source = capture.locate(frame.path)
    stem = safe_name(f"{frame.burst}_{Path(as_text(frame.path)).stem}_{frame.id}")
    (folder / "tables" / f"{stem}.csv").write_bytes(tables.circles_csv(pits[usable(pits)]))
    try:
        content = read_bytes(source) if frame.on_disk else b""
    except (OSError, UnreadableError):
        content = b""
    if hash_of(content) != frame.content_hash:
        return f"{as_text(frame.path)}: its file is gone or changed, so it has tables but no pictures."
    image = next(page for number, page in enumerate(decode(content)) if number == frame.page)
    (folder / "selected" / f"{stem}{source.suffix}").write_bytes(content)
    (folder / "overlays" / f"{stem}{OVERLAY_SUFFIX}").write_bytes(overlay_png(image, pits))
    return None


def is_selected(frame: Frame) -> bool:
    return bool(frame.verdict == Verdict.GOOD and not frame.excluded)


def _report(lines: list[str], histogram: bytes, every: Sequence[Frame], record: dict[str, object]) -> str:
    def row(tag: str, *cells: object) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    title, *figures = map(html.escape, lines)
    rows = [row("th", "Frame", "Verdict", "The machine's reason", "XXH128")]
    for frame in every:
        verdict = str(frame.verdict) + " (by review)" * frame.reviewed + " (burst excluded)" * frame.excluded
        rows.append(row("td", as_text(frame.path), verdict, frame.reason, frame.content_hash[:12]))
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>
<h1>{title}</h1><ul>{"".join(f"<li>{figure}</li>" for figure in figures)}</ul>
<img alt="Histogram of radii" src="data:image/png;base64,{base64.b64encode(histogram).decode()}">
<h2>Record</h2><pre>{html.escape(json.dumps(record, indent=2))}</pre><h2>Frames</h2><table>{"".join(rows)}</table>"""
