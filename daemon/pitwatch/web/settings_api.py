"""The settings that the page can change. Whatever shows this PC's folders is a POST, so that it needs the token."""

from pathlib import Path
from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Body, Depends, HTTPException, Request
from pydantic import BaseModel

from pitwatch.alerts import destinations_of
from pitwatch.capture import CaptureFolder
from pitwatch.capture.grouping import doubt_about, parts_of, pattern_from
from pitwatch.capture.survey import Survey, folders_in, starting_points, survey
from pitwatch.settings import Settings, SettingsError, Sources

# To put a setting on the page, add its key here and its label in static/views/settings.js.
ON_THE_PAGE = (
    "capture.dir",
    "capture.pattern",
    "optics.um_per_px",
    "histogram.bin_px",
    "enough.pits",
    "enough.frames",
    "burst.min_good_frames",
)
_URLS = "alerts.urls"
_SURVEY_SECONDS = 3
_MOST_LISTED = 200

router = APIRouter(prefix="/api")


class Controls(Protocol):
    """What runs the daemon."""

    sources: Sources
    settings: Settings

    def save(self, changes: dict[str, Any]) -> None:
        """Returns once they are in force. None restores a default. Raises SettingsError."""

    def results_put_aside_for(self, folder: Path) -> Path | None:
        """The other capture folder whose results would make way for this one's, if any."""

    def stop(self) -> None: ...


async def _controls(request: Request) -> Controls:
    controls: Controls = request.app.state.controls
    return controls


Supervisor = Annotated[Controls, Depends(_controls)]


class NamedDestination(BaseModel):
    id: str
    label: str


class PageSettings(BaseModel):
    values: dict[str, int | float | str | None]
    fixed_by: dict[str, str]  # for each key that the page cannot change, what sets it
    destinations: list[NamedDestination]  # never their URLs


class FolderListing(BaseModel):
    path: str
    parent: str | None
    folders: dict[str, str]  # paths by name
    starting_points: list[str]


class GroupingQuestion(BaseModel):
    """Either a pattern, or parts of `sample` pointed at. With neither, the folder rules apply."""

    dir: str
    pattern: str | None = None
    sample: str | None = None
    chip: list[int] = []
    burst: list[int] = []


class GroupedChip(BaseModel):
    chip: str
    files: int
    bursts: list[str]  # empty when pauses separate them
    sample: str
    sample_parts: list[str]


class Grouping(BaseModel):
    pattern: str | None
    files: int
    whole: bool
    chip_count: int
    chips: list[GroupedChip]  # the first 200
    doubt: str | None
    puts_aside: str | None


class Stopping(BaseModel):
    stopping: bool


@router.get("/settings")
def page_settings(controls: Supervisor) -> PageSettings:
    sections = controls.settings.model_dump(mode="json")
    origins = {key: controls.sources.fixed_by(key) for key in (*ON_THE_PAGE, _URLS)}
    destinations = destinations_of(controls.settings.alerts)
    return PageSettings(
        values={key: sections[key.split(".")[0]][key.split(".")[1]] for key in ON_THE_PAGE},
        fixed_by={key: origin for key, origin in origins.items() if origin},
        destinations=[NamedDestination(id=each.fingerprint, label=each.label) for each in destinations],
    )


@router.post("/settings")
def change_settings(controls: Supervisor, changes: dict[str, Any]) -> PageSettings:
    """Keys are as in `enough.pits`, and null restores the default."""
    if unknown := changes.keys() - set(ON_THE_PAGE):
        raise HTTPException(422, f"{min(unknown)} is not a setting that the page can change.")
    if "capture.dir" in changes:
        changes["capture.dir"] = str(_existing_folder(str(changes["capture.dir"] or "")))
    controls.save(changes)
    return page_settings(controls)


@router.post("/settings/destinations")
def add_destination(controls: Supervisor, url: Annotated[str, Body(embed=True)]) -> PageSettings:
    urls = [secret.get_secret_value() for secret in controls.settings.alerts.urls]
    try:
        destinations_of(controls.sources.load({_URLS: [url.strip()]}).alerts)
    except SettingsError as error:
        raise HTTPException(422, "That is not a notification address. One looks like ntfys://my-topic.") from error
    controls.save({_URLS: list(dict.fromkeys([*urls, url.strip()]))})
    return page_settings(controls)


@router.post("/settings/destinations/{fingerprint}/remove")
def remove_destination(controls: Supervisor, fingerprint: str) -> PageSettings:
    kept = [each for each in destinations_of(controls.settings.alerts) if each.fingerprint != fingerprint]
    controls.save({_URLS: [each.url for each in kept]})
    return page_settings(controls)


@router.post("/settings/folders")
def list_folders(path: Annotated[str | None, Body(embed=True)] = None) -> FolderListing:
    folder = _existing_folder(path) if path else Path.home()
    return FolderListing(
        path=str(folder),
        parent=None if folder.parent == folder else str(folder.parent),
        folders={each.name: str(each) for each in folders_in(folder)},
        starting_points=[str(each) for each in starting_points()],
    )


@router.post("/settings/grouping")
def try_grouping(controls: Supervisor, question: GroupingQuestion) -> Grouping:
    """How a folder's files would be grouped. Nothing is saved."""
    folder, pattern = _existing_folder(question.dir), question.pattern
    if controls.sources.fixed_by("capture.pattern"):
        pattern = controls.settings.capture.pattern
    elif question.sample is not None:
        try:
            pattern = pattern_from(question.sample, question.chip, question.burst)
        except ValueError as error:
            raise HTTPException(422, str(error)) from error
    controls.sources.load({"capture.pattern": pattern})  # refuses a faulty one
    found = survey(CaptureFolder(folder), pattern, _SURVEY_SECONDS)
    files, earlier = found.files_by_chip(), controls.results_put_aside_for(folder)
    return Grouping(
        pattern=pattern,
        files=len(found.places),
        whole=found.whole,
        chip_count=len(files),
        chips=_grouped_chips(found),
        doubt=doubt_about(files, by_pattern=pattern is not None),
        puts_aside=str(earlier) if earlier else None,
    )


@router.post("/stop")
def stop(controls: Supervisor) -> Stopping:
    controls.stop()
    return Stopping(stopping=True)


def _grouped_chips(found: Survey) -> list[GroupedChip]:
    chips: dict[str, GroupedChip] = {}
    for path, place in found.places.items():
        if place.chip not in chips and len(chips) < _MOST_LISTED:
            chips[place.chip] = GroupedChip(
                chip=place.chip, files=0, bursts=[], sample=path, sample_parts=parts_of(path)
            )
        if chip := chips.get(place.chip):
            chip.files += 1
            if place.burst and place.burst not in chip.bursts and len(chip.bursts) < _MOST_LISTED:
                chip.bursts.append(place.burst)
    return list(chips.values())


def _existing_folder(typed: str) -> Path:
    """Windows puts quotes around a copied path. Resolving turns a mapped drive into its share, which outlasts it."""
    try:
        folder = Path(typed.strip().strip('"')).expanduser()
        if not folder.is_absolute():
            raise HTTPException(422, "Give the folder's whole path, starting from its disk.")
        CaptureFolder(folder).identity()
        return folder.resolve()
    except (OSError, ValueError, RuntimeError) as error:
        raise HTTPException(422, f"{typed} cannot be opened: {getattr(error, 'strerror', error)}.") from error
