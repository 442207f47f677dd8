"""One chip's folder of an export: its tables, pictures, record and report."""

import base64
import html
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from pitwatch.capture import CaptureFolder, mark_as_output
from pitwatch.chips import Summaries
from pitwatch.chips.fates import Fate
from pitwatch.physics.specimen import ChipDetails
from pitwatch.records import Verdict, as_text, usable
from pitwatch.reports import tables
from pitwatch.reports.apart import Page, save_histogram_apart, save_pictures_apart
from pitwatch.reports.text import chip_lines
from pitwatch.store import Database, chips, frames, transaction
from pitwatch.store.frames import Frame

SUBFOLDERS = ("selected", "overlays", "tables")
_VERSION = version("pitwatch")
_STYLE = """body{font:15px/1.5 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem}img{max-width:100%}
table{border-collapse:collapse;font-size:.85rem}td,th{border-top:1px solid #ccc;padding:.2rem .6rem;text-align:left}
pre{white-space:pre-wrap}"""


def safe_name(name: str) -> str:
    """A file name that is allowed on every system, and cannot lead out of its folder."""
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]|^\.|[. ]$', "_", name) or "_"


def is_selected(frame: Frame) -> bool:
    return frame.verdict == Verdict.GOOD and not frame.excluded


class ChipFolder:
    """Making one reads the chip, `start` sets the slow work going, and `finish` waits for it."""

    def __init__(self, db: Database, summaries: Summaries, chip: str, folder: Path) -> None:
        with transaction(db, reading=True):  # the daemon may be adding frames
            report = summaries.current(db, chip)
            self._frames = sorted(frames.of_chip(db, report.key), key=frames.in_shooting_order)
            self._used = summaries.frames_used(db, chips.with_id(db, report.key))
        self._summary, self._folder = report.model_dump(mode="json"), folder
        self._settings = summaries.settings.model_dump(mode="json", include={"pits", "histogram", "burst"})
        self._settings["optics"] = {"um_per_px": report.um_per_px}  # the chip's own, whatever is set today

    def start(self, pool: Executor, capture: CaptureFolder) -> None:
        """Writes the tables."""
        folder = self._folder
        mark_as_output(folder)
        for name in SUBFOLDERS:  # an earlier export may hold frames since rejected
            shutil.rmtree(folder / name, ignore_errors=True)
            mark_as_output(folder / name)
        self._histogram = pool.submit(save_histogram_apart, self._summary, folder / "histogram")
        by_file: dict[tuple[bytes, str], list[Page]] = defaultdict(list)
        selected = set()
        for frame, reading, _ in self._used:
            if is_selected(frame):
                selected.add(frame.id)
                stem = safe_name(f"{frame.burst}_{Path(as_text(frame.path)).stem}_{frame.id}")
                (folder / "tables" / f"{stem}.csv").write_bytes(tables.circles_csv(reading.pits[usable(reading.pits)]))
                by_file[frame.path, frame.content_hash].append(Page(frame.page, stem, reading.pits))
        stacks = {frame.path for frame in self._frames if frame.page}
        self._pictures = [
            (
                path,
                pages,
                pool.submit(save_pictures_apart, capture.locate(path), content, path in stacks, pages, folder),
            )
            for (path, content), pages in by_file.items()
        ]
        counted = [(frame, reading.pits[share.has(Fate.COUNTED)]) for frame, reading, share in self._used]
        for name, table in {
            "pits.csv": tables.pits_csv(counted),
            "frames.csv": tables.frames_csv(self._frames),
            "discarded.csv": tables.frames_csv(frame for frame in self._frames if frame.id not in selected),
            "summary.json": json.dumps(self._summary, indent=2).encode(),
        }.items():
            (folder / name).write_bytes(table)

    def finish(self) -> Iterator[str | None]:
        """Yields for each good frame and then for the chip: None, or what could not be exported."""
        missing = []
        for path, pages, saving in self._pictures:
            saved = saving.result()
            if not saved:
                missing.append(as_text(path))
            yield None if saved else f"{as_text(path)}: its file is gone or changed, so it has tables but no pictures."
            yield from [None] * (len(pages) - 1)
        record = {
            "pitwatch": _VERSION,
            "exported_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "details": {name: self._summary[name] for name in (*ChipDetails.model_fields, "um_per_px")},
            "analyses": self._summary["analyses"],
            "settings": self._settings,
            "missing_pictures": missing,
        }
        hashes = {as_text(frame.path): frame.content_hash for frame in self._frames}
        (self._folder / "record.json").write_bytes(json.dumps(record | {"xxh128": hashes}, indent=2).encode())
        lines = chip_lines(self._summary)
        if missing:
            lines.append(f"These files are gone or changed, and have tables but no pictures: {', '.join(missing)}")
        (self._folder / "report.html").write_bytes(
            _report(lines, self._histogram.result(), self._frames, record).encode()
        )
        yield None


def _report(lines: list[str], histogram: bytes, every: Sequence[Frame], record: object) -> str:
    def row(tag: str, *cells: object) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    title, *figures = map(html.escape, lines)
    rows = [row("th", "Frame", "Verdict", "The machine's reason", "XXH128")]
    for frame in every:
        verdict = str(frame.verdict) + " (by review)" * frame.reviewed + " (burst excluded)" * frame.excluded
        rows.append(row("td", as_text(frame.path), verdict, frame.reason, frame.content_hash[:12]))
    listing = html.escape(json.dumps(record, indent=2, ensure_ascii=False))
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>
<h1>{title}</h1><ul>{"".join(f"<li>{figure}</li>" for figure in figures)}</ul>
<img alt="Histogram of radii" src="data:image/png;base64,{base64.b64encode(histogram).decode()}">
<h2>Record</h2><pre>{listing}</pre><h2>Frames</h2><table>{"".join(rows)}</table>"""
