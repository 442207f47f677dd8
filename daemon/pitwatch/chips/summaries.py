"""Chip summaries, worked out when asked for and kept until the chip or the settings change.

Working one out may match frames, which is slow. Never ask for one on the daemon's main loop, or within a write.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version

from pydantic import TypeAdapter

from pitwatch.alerts import Kind
from pitwatch.alerts.rules import usable_frames
from pitwatch.chips.details import details_of
from pitwatch.chips.efficiencies import efficiency_of
from pitwatch.chips.fates import Fate, Share, share_outside, shares_of
from pitwatch.chips.matches import Matches
from pitwatch.chips.report import ChipReport, Enough, Figures
from pitwatch.chips.selection import Doubt, Selection, as_corrected, row_of
from pitwatch.physics import summarise
from pitwatch.physics.proton_radius import Polarities, ProtonRadius, proton_radii
from pitwatch.physics.radii import FOCUS_STEP
from pitwatch.physics.specimen import PhysicsError, Specimen
from pitwatch.physics.summary import Notice
from pitwatch.records import MEASURED_VERDICTS, Reading, Role, Table, Verdict, hash_of
from pitwatch.settings import HistogramSettings, Settings
from pitwatch.store import Database, alerts, bursts, caches, chips, frames, get_meta, marks, measurements, transaction
from pitwatch.store.bursts import Burst
from pitwatch.store.chips import Chip
from pitwatch.store.frames import Frame

_FIGURES = TypeAdapter(Figures)
_RADII = TypeAdapter(dict[Polarities, ProtonRadius])
_SHARES = TypeAdapter(dict[int, Share])
_LESSER_WARNINGS = ("unexplained", "lower_limit", "upper_limit", "crowded", "outdated", "polarity", "camera_dust")
_UNANSWERED = "some of its frames were overwritten, and the question on its page has not been answered"


class Summaries:
    """Safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.follow_model()
        self._matches = Matches()

    def follow_model(self) -> None:
        """Take up the efficiency of the model that now reads the frames."""
        self.efficiency = efficiency_of(self.settings.state.dir)
        basis = f"{version('pitwatch')} {self.settings.histogram} {self.settings.pits} {self.efficiency}"
        self._basis = hash_of(basis.encode())[:12]

    def of(self, db: Database, chip: Chip) -> ChipReport:
        """The chip as the API gives it."""
        figures = self._figures(db, chip)
        summary, wanted = figures.summary, self.settings.enough
        disagreeing = [alert for alert in alerts.active_of_chip(db, chip.id) if alert.kind == Kind.RADII_DISAGREE]
        warnings = [
            *summary.warnings,
            *(Notice(alert.kind, alert.message) for alert in disagreeing),
            *_outdated_warning(figures.analyses, get_meta(db, "analysis")),
        ]
        reached = summary.pits >= wanted.pits and summary.fields >= wanted.frames
        if details_of(chip).role is Role.BLANK:  # it needs area, and should have no pits
            reached = usable_frames(summary.frames, Role.BLANK) >= wanted.frames
        return ChipReport(
            **vars(replace(summary, warnings=sorted(warnings, key=_rank))),
            **dict(details_of(chip)),
            id=chip.name,
            key=chip.id,
            series=chip.series,
            last_frame_at=chip.last_frame_at,
            um_per_px=figures.um_per_px,
            frame_size_px=figures.frame_size_px,
            analyses=figures.analyses,
            enough=Enough(wanted.pits, wanted.frames, reached),
        )

    def current(self, db: Database, name: str) -> ChipReport:
        if (chip := chips.get(db, name)) is None:
            raise PhysicsError(f"{name} no longer has any frames.")
        return self.of(db, chip)

    def all(self, db: Database, limit: int = -1) -> list[ChipReport]:
        return [self.of(db, chip) for chip in chips.newest_first(db, limit)]

    def is_ready(self, db: Database, chip: Chip) -> bool:
        """Whether `of` would answer at once."""
        return caches.get(db, chip.id, "figures", self._key(chip)) is not None

    def prepare(self, db: Database, chip: Chip) -> None:
        """Sum a chip up ahead of need, and store its matching."""
        self._figures(db, chip)
        self._matches.save(db, chip.id)

    def cuts_of(self, chip: Chip) -> HistogramSettings:
        """The cuts that this chip's pits must pass."""
        return self.settings.histogram

    def doubts(self, db: Database, chip: Chip) -> list[Doubt]:
        """About the bursts that are kept apart from its figures, or perhaps should be."""
        return self._figures(db, chip).doubts

    def specimen(self, db: Database, chip: Chip, *, with_views: bool) -> Specimen:
        """Without views no pit is loaded, so that a whole series is quick."""
        report, details = self.of(db, chip), details_of(chip)
        radii = self._cached(db, chip, "radii", _RADII, lambda chosen: proton_radii(chosen.views, self.cuts_of(chip)))
        if any(warning.kind == Kind.OVERWRITTEN for warning in report.warnings):
            details = details.model_copy(update={"excluded_because": details.excluded_because or _UNANSWERED})
        with transaction(db, reading=True):
            counts = _counts_by_burst(db, bursts.of_chip(db, chip.id))
            views = self._matches.private_selection(db, chip.id).views if with_views else []
        return Specimen(
            chip.name,
            details,
            radii,
            {report.um_per_px} if report.um_per_px else set(),
            {name: burst[Verdict.BLURRED] for name, burst in counts.items()},
            report.frames[Verdict.CROWDED],
            frozenset(report.analyses),
            [each.message for each in report.warnings if each.kind not in ("polarity", "crowded")],
            views,
            report.focus_error or FOCUS_STEP,
        )

    def pits_by_frame(self, db: Database, chip: Chip) -> list[tuple[Frame, Table]]:
        """The pits in the chip's histogram, with the frame that each was taken from."""
        return [(frame, reading.pits[share.has(Fate.COUNTED)]) for frame, reading, share in self.frames_used(db, chip)]

    def frames_used(self, db: Database, chip: Chip) -> list[tuple[Frame, Reading, Share]]:
        """The frames that the chip's figures come from, each as `share_of` gives it."""
        self._shares(db, chip)  # outside the transaction, so that they are stored
        with transaction(db, reading=True):
            shares = self._shares(db, chips.with_id(db, chip.id))
            used = [frame for frame in frames.measured_of_chip(db, chip.id) if frame.id in shares]
            return [(frame, _as_shared(db, frame, shares[frame.id]), shares[frame.id]) for frame in used]

    def share_of(self, db: Database, frame: Frame) -> tuple[Reading, Share]:
        """A frame's reading with people's marks on its pits, and what becomes of each pit."""
        why = _why_not_counted(frame)
        if why is None:
            self._shares(db, chips.with_id(db, frame.chip_id))
        with transaction(db, reading=True):
            frame = frames.get(db, frame.id) or frame
            chip = chips.with_id(db, frame.chip_id)
            if (why := _why_not_counted(frame)) is None:
                if share := self._shares(db, chip).get(frame.id):
                    return _as_shared(db, frame, share), share
                with self._matches.selection(db, chip.id) as selection:
                    why = selection.left_out[frame.measurement_id or 0]
            reading = measurements.reading_of(db, frame)
            rows = [(row_of(reading.pits, mark), mark.kind) for mark in marks.of_frame(db, frame.id)]
            own = {row: kind for row, kind in rows if row is not None}
            reading = as_corrected(reading, frame.verdict, own)
            return reading, share_outside(reading.pits, own, why)

    def _shares(self, db: Database, chip: Chip) -> dict[int, Share]:
        role = details_of(chip).role
        return self._cached(db, chip, "shares", _SHARES, lambda chosen: shares_of(chosen, self.cuts_of(chip), role))

    def _figures(self, db: Database, chip: Chip) -> Figures:
        return self._cached(db, chip, "figures", _FIGURES, lambda chosen: self._sum_up(db, chip, chosen))

    def _key(self, chip: Chip) -> str:
        return f"{self._basis} {chip.revision}"

    def _cached[Result](
        self, db: Database, chip: Chip, kind: str, adapter: TypeAdapter[Result], work_out: Callable[[Selection], Result]
    ) -> Result:
        if (stored := caches.get(db, chip.id, kind, self._key(chip))) is not None:
            return adapter.validate_json(stored)
        with self._matches.selection(db, chip.id) as selection:
            result = work_out(selection)
            unchanged = chips.with_id(db, chip.id).revision == chip.revision
        if unchanged:
            caches.put(db, chip.id, self._key(chip), {kind: adapter.dump_json(result)})
        return result

    def _sum_up(self, db: Database, chip: Chip, selection: Selection) -> Figures:
        members = bursts.of_chip(db, chip.id)
        counts = _counts_by_burst(db, members)
        used = [selection.frames[view.id] for view in selection.views]
        apart = {doubt.burst_id for doubt in selection.doubts if doubt.keeps_apart} - {frame.burst_id for frame in used}
        together = {
            burst.name: counts[burst.name] for burst in members if burst.name in counts and burst.id not in apart
        }
        role = details_of(chip).role
        summary = summarise(selection.views, together, self.cuts_of(chip), self.settings.pits, role, self.efficiency)
        scales = [frame.um_per_px for frame in used] or [each.um_per_px for each in members if counts.get(each.name)]
        return Figures(
            summary=replace(
                summary,
                frames={verdict: sum(burst[verdict] for burst in counts.values()) for verdict in Verdict},
                warnings=[
                    *_grouping_warnings(db, chip, members, selection.doubts),
                    *_unexplained_warning(db, members, counts),
                    *summary.warnings,
                ],
            ),
            um_per_px=next(filter(None, scales), None),
            frame_size_px=(used[0].width, used[0].height) if used else None,
            analyses=frames.analyses_of_chip(db, chip.id),
            doubts=selection.doubts,
        )


def _as_shared(db: Database, frame: Frame, share: Share) -> Reading:
    reading = measurements.reading_of(db, frame)
    pits = reading.pits.copy()
    pits["doubtful"] = share.has(Fate.REMOVED, Fate.DOUBTFUL)
    return replace(reading, pits=pits)


def _why_not_counted(frame: Frame) -> str | None:
    if frame.set_aside:
        return "It is set aside, and counts for no chip."
    if frame.replaced:
        return "Another frame under its file name counts instead."
    if frame.excluded:
        return "Its burst is excluded."
    if frame.verdict not in MEASURED_VERDICTS:
        return "Only good and empty frames count."
    return None if frame.measurement_id else "No part of it could be measured."


def _counts_by_burst(db: Database, members: list[Burst]) -> dict[str, Counter[Verdict]]:
    """The frames of those that are not excluded, by verdict."""
    return {burst.name: frames.counts(db, burst.id) for burst in members if not burst.excluded}


def _grouping_warnings(db: Database, chip: Chip, members: list[Burst], doubts: list[Doubt]) -> list[Notice]:
    names = {burst.id: burst.spoken for burst in members}
    warnings = [Notice(doubt.kind, f"In {names[doubt.burst_id]}: {doubt.message}") for doubt in doubts]
    if overwritten := sum(burst.overwritten for burst in members):
        message = f"{overwritten} finished frames were overwritten, so these figures may be of two chips."
        warnings.insert(0, Notice(Kind.OVERWRITTEN, f"{message} Answer the question on the chip's page."))
    if chip.folder and chip.name != chip.folder:
        message = f"Its files were moved into the folder of {chip.folder}, whose details differ."
        warnings.append(Notice("moved_in", f"{message} If they are one chip, merge the two."))
    return warnings


def _unexplained_warning(db: Database, members: list[Burst], counts: dict[str, Counter[Verdict]]) -> list[Notice]:
    by_burst = Counter({burst.id: counts[burst.name][Verdict.UNEXPLAINED] for burst in members if burst.name in counts})
    if not by_burst.total():
        return []
    reason = frames.usual_reason(db, by_burst.most_common(1)[0][0], Verdict.UNEXPLAINED)
    return [Notice("unexplained", f"Unexplained frames are left out of every figure: {by_burst.total()}. {reason}")]


def _rank(warning: Notice) -> int:
    """Any other kind says that unlike frames may have been blended, which is gravest."""
    return _LESSER_WARNINGS.index(warning.kind) if warning.kind in _LESSER_WARNINGS else -1


def _outdated_warning(analyses: dict[str, int], current: str | None) -> list[Notice]:
    outdated = sum(count for analysis, count in analyses.items() if analysis != current)
    if not outdated:
        return []
    mixed = ", and are mixed with frames read otherwise" if len(analyses) > 1 else ""
    message = f"{outdated} frames were read with an earlier model or search range{mixed}."
    return [Notice("outdated", f"{message} `pitwatch reanalyse` redoes those whose files remain.")]
