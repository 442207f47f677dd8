"""Chip summaries, worked out when asked for and kept until the chip changes."""

import contextlib
import json
import sqlite3
import threading
from collections import Counter, OrderedDict
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from pitwatch.alerts import Kind
from pitwatch.chips.details import details_of
from pitwatch.chips.shares import Share, shares_as_json, shares_from_json
from pitwatch.physics import ChipViews, View, summarise
from pitwatch.physics.proton_radius import ProtonRadius, proton_radii
from pitwatch.physics.specimen import ChipDetails, PhysicsError, Specimen
from pitwatch.records import Polarity, Table, Verdict, hash_of
from pitwatch.settings import Settings
from pitwatch.store import Database, alerts, bursts, chips, frames, get_meta, transaction
from pitwatch.store.database import Row, update

_CHIPS_IN_MEMORY = 4
_RADII = TypeAdapter(dict[Polarity, ProtonRadius])
_BLENDING = (Kind.RADII_DISAGREE, Kind.OVERWRITTEN)


class Summaries:
    """Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        basis = f"{version('pitwatch')} {settings.histogram} {settings.pits}"
        self._basis = hash_of(basis.encode())[:12]
        self._matched: OrderedDict[str, ChipViews] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, db: Database, chip: Row | dict[str, Any]) -> dict[str, Any]:
        """The chip as the API gives it."""
        summary: dict[str, Any] = json.loads(self._cached(db, chip)["summary"])
        blending = [alert for alert in alerts.active_of_chip(db, chip["id"]) if alert["kind"] in _BLENDING]
        summary["warnings"] += [{"kind": alert["kind"], "message": alert["message"]} for alert in blending]
        summary["warnings"] += _outdated_warning(summary["analyses"], get_meta(db, "analysis"))
        about = {column: chip[column] for column in ("id", "series", "last_frame_at", *ChipDetails.model_fields)}
        return about | summary | {"enough": self._enough(summary)}

    def current(self, db: Database, chip: str) -> dict[str, Any]:
        if (row := chips.get(db, chip)) is None:
            raise PhysicsError(f"{chip} no longer has any frames.")
        return self.of(db, row)

    def specimen(self, db: Database, chip: Row, *, with_views: bool) -> Specimen:
        """Without views no pit is loaded, so that a whole series is quick."""
        cached = dict(chip) | self._cached(db, chip)
        summary, views = self.of(db, cached), []
        with self._lock if with_views else contextlib.nullcontext(), transaction(db, reading=True):
            counts, scales = _included_bursts(db, chip["id"])
            if with_views:
                views = self._views(db, chip["id"], frames.measured_of_chip(db, chip["id"]))
        return Specimen(
            chip["id"],
            details_of(chip),
            _RADII.validate_json(cached["proton_radii"]),
            scales,
            {name: burst[Verdict.BLURRED] for name, burst in counts.items()},
            summary["frames"][Verdict.CROWDED],
            frozenset(summary["analyses"]),
            [each["message"] for each in summary["warnings"] if each["kind"] not in ("polarity", "crowded")],
            views,
        )

    def all(self, db: Database, limit: int = -1) -> list[dict[str, Any]]:
        return [self.of(db, chip) for chip in chips.newest_first(db, limit)]

    def pits_by_frame(self, db: Database, chip: str) -> list[tuple[Row, Table]]:
        """The pits in the chip's histogram, with the frame that each was taken from."""
        with transaction(db, reading=True):
            shares = self._shares(db, chip)
            return [
                (frame, frames.reading_of(db, frame).pits[shares[frame["measurement_id"]].counted_rows])
                for frame in frames.measured_of_chip(db, chip)
            ]

    def share_of(self, db: Database, frame: Row) -> tuple[int, list[Row]]:
        """How many of a frame's pits are in the histogram, and the good frames that show some more sharply."""
        with transaction(db, reading=True):
            if (share := self._shares(db, frame["chip"]).get(frame["measurement_id"])) is None:
                return 0, []
            sharper = [
                each
                for each in frames.measured_of_chip(db, frame["chip"])
                if each["measurement_id"] in share.sharper and each["verdict"] == Verdict.GOOD
            ]
        return len(share.counted_rows), sharper

    def _shares(self, db: Database, chip: str) -> dict[int, Share]:
        row = chips.get(db, chip)
        return shares_from_json(self._cached(db, row)["shares"]) if row else {}

    def _cached(self, db: Database, chip: Row | dict[str, Any]) -> dict[str, str]:
        """The chip's cache columns, brought up to date."""
        key = f"{self._basis} {chip['revision']}"
        if chip["summary_key"] == key:
            return {column: chip[column] for column in ("summary", "proton_radii", "shares", "summary_key")}
        with self._lock, transaction(db, reading=True):
            views = self._views(db, chip["id"], frames.measured_of_chip(db, chip["id"]))
            columns = {
                "summary": json.dumps(self._summarise(db, chip["id"], views)),
                "proton_radii": _RADII.dump_json(proton_radii(views, self.settings.histogram)).decode(),
                "shares": shares_as_json(views, self.settings.histogram),
                "summary_key": key,
            }
        if not db.in_transaction:  # a long read must not come to hold the write lock
            with contextlib.suppress(sqlite3.OperationalError):  # only a cache
                update(db, "chips", chip["id"], columns)
        return columns

    def _summarise(self, db: Database, chip: str, views: list[View]) -> dict[str, Any]:
        counts, scales = _included_bursts(db, chip)
        summary = asdict(summarise(views, counts, self.settings.histogram, self.settings.pits))
        if len(scales) > 1:
            message = "Its bursts were taken at different scales, so their radii do not belong in one histogram."
            summary["warnings"].append({"kind": "mixed_scales", "message": f"{message} Move or exclude some."})
        scale = scales.pop() if len(scales) == 1 else None
        return summary | {"um_per_px": scale, "analyses": frames.analyses_of_chip(db, chip)}

    def _views(self, db: Database, chip: str, measured: list[Row]) -> list[View]:
        """Only frames that are new since the last call are loaded and matched."""
        matched = self._matched.setdefault(chip, ChipViews())
        self._matched.move_to_end(chip)
        if len(self._matched) > _CHIPS_IN_MEMORY:
            self._matched.popitem(last=False)
        labels = {burst["id"]: bursts.label(burst) for burst in bursts.of_chip(db, chip)}
        views = []
        for frame in measured:
            if (view := matched.views.get(frame["measurement_id"])) is None:
                view = View(frame["measurement_id"], "", frame["content_hash"], frames.reading_of(db, frame))
                matched.add(view)
            if view.reading.verdict != frame["verdict"]:
                view.reading = replace(view.reading, verdict=Verdict(frame["verdict"]))
            view.burst = labels[frame["burst_id"]]
            views.append(view)
        return views

    def _enough(self, summary: dict[str, Any]) -> dict[str, Any]:
        wanted = self.settings.enough
        reached = summary["pits"] >= wanted.pits and summary["fields"] >= wanted.frames
        return {"pits": wanted.pits, "frames": wanted.frames, "reached": reached}


def _included_bursts(db: Database, chip: str) -> tuple[dict[str, Counter[Verdict]], set[float]]:
    """Their frames by verdict, and the scales that they were taken at."""
    included = [burst for burst in bursts.of_chip(db, chip) if not burst["excluded"]]
    counts = {bursts.label(burst): frames.counts(db, burst["id"]) for burst in included}
    return counts, {burst["um_per_px"] for burst in included if burst["um_per_px"] and counts[bursts.label(burst)]}


def _outdated_warning(analyses: dict[str, int], current: str | None) -> list[dict[str, str]]:
    outdated = sum(count for analysis, count in analyses.items() if analysis != current)
    if not outdated:
        return []
    mixed = ", and are mixed with frames read otherwise" if len(analyses) > 1 else ""
    message = f"{outdated} frames were read with an earlier model or search range{mixed}."
    return [{"kind": "outdated", "message": f"{message} `pitwatch reanalyse` redoes those whose files remain."}]
