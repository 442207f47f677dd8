"""Series, chip and burst from a file's path.

Blending two chips gives wrong numbers, while scattering one is plain to see. So a part of a path that could name a chip
is left in the chip's name.
"""

import re
import unicodedata

from pitwatch.records import Place

_GAP = r"[\s_.#-]"
_CHIP_WORD = rf"(?<![a-z])(chip|cr{_GAP}?39|detector|sample|muestra|placa)"


def _expression(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_BURST_FOLDER = _expression(rf"(burst|r[aá]faga|pass|pasada|scan|barrido|focus|foco|enfoque|take|toma){_GAP}*\d+")
_CHIP_FOLDER = _expression(rf"{_CHIP_WORD}({_GAP}*[a-z]?\d+[a-z]?|{_GAP}+[a-z]|(?-i:[A-Z]))$")
_POSITION = rf"(pos|position|posici[oó]n|tile|xy){_GAP}*\d+(_\d\d\d(?!\d))?"
_POSITION_FOLDER = _expression(rf"(\d+-)?{_POSITION}|(field|campo|site|channel){_GAP}*\d+|x-?\d+{_GAP}*y-?\d+")

_SUFFIX = _expression(r"(\.ome)?\.[^.]*$")
_DATE = r"(20\d\d[-_.]?[01]\d[-_.]?[0-3]\d|[0-3]\d[-_.][0-3]\d[-_.]20\d\d)"
_CLOCK = r"[0-2]?\d[-_.:h]?[0-5]\d[-_.:m]?[0-5]\ds?([-_.,]?\d{3,6})?"
# What tells one frame from the next, wherever it stands in the name.
_STAMP = _expression(
    rf"{_GAP}*(?<!\d){_DATE}(t|\sat\s|{_GAP})?{_CLOCK}(?!\d)"
    rf"|{_GAP}+[0-2]\d[-.h][0-5]\d[-.m][0-5]\ds?$"
    rf"|{_GAP}+(mmstack.*|(\d+-)?{_POSITION}|time\d+|x-?\d+{_GAP}*y-?\d+)(?![a-z\d])"
)
# Short tags could name a chip, so they are known only at the end of the name.
_LAST_INDEX = _expression(rf"{_GAP}+[stz]\d+$")
_CHANNEL = _expression(rf"{_GAP}+channel\d+|({_GAP}+raw)?{_GAP}+(ch|w)\d+$")
_COUNTER = re.compile(r"(?P<name>.*?)(?P<gap>[\s_.(#-]*)(?P<number>\d+)\)?")


def place_of(path: str, capture_name: str, pattern: str | None = None) -> Place:
    """`path` is relative to the capture folder. One that the pattern does not match follows the folder rules."""
    path = unicodedata.normalize("NFC", path)  # macOS stores accents apart from their letters
    if pattern and (match := re.search(pattern, path)) and match["chip"]:
        series = match.groupdict().get("series") or ""
        chip = f"{series}/{match['chip']}" if series else match["chip"]
        return Place(series or chip.rpartition("/")[0], chip, match.groupdict().get("burst") or None)

    *folders, name = path.split("/")
    while folders and _POSITION_FOLDER.fullmatch(folders[-1]):
        folders.pop()
    burst = folders.pop() if _ends_in_burst(folders) else None
    if folders:
        return Place("/".join(folders[:-1]), "/".join(folders), burst)
    return Place("", _chip_in_name(name) or capture_name, burst)


def _ends_in_burst(folders: list[str]) -> bool:
    """A bare number is a burst inside `chip3`, but may well be a chip inside `series3`."""
    if len(folders) > 1 and re.fullmatch(r"\d\d?", folders[-1]):
        return bool(_CHIP_FOLDER.search(folders[-2]))
    return bool(folders and _BURST_FOLDER.fullmatch(folders[-1]))


def _chip_in_name(file_name: str) -> str:
    """What is left without the frame's time, position, channel and number. Empty if nothing sets frames apart."""
    stem = _SUFFIX.sub("", file_name)
    name, stamps = _STAMP.subn("", stem)
    while (shorter := _CHANNEL.sub("", name)) != name or (shorter := _LAST_INDEX.sub("", name)) != name:
        stamps += not _CHANNEL.search(name)
        name = shorter
    counter = _COUNTER.fullmatch(name)
    if name == stem:
        return counter["name"] if counter else ""
    if counter and not re.search(f"{_CHIP_WORD}$", counter["name"], re.IGNORECASE):
        padded = len(counter["number"]) > 2 and counter["number"].startswith("0")
        after_chip = re.search(r"\d$", counter["name"]) and len(counter["number"]) > 3
        if padded or after_chip or (counter["gap"] and not stamps):
            name = counter["name"]
    return name.strip(" _.#-")
