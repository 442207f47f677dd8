"""Series, chip and burst from a file's path."""

import re
import unicodedata
from pathlib import PurePosixPath

from pitwatch.records import Place

_BURST_FOLDER = re.compile(r"(burst|r[aá]faga|pass|scan|focus)[\s_.#-]*\d+", re.IGNORECASE)
_NUMBERED_NAME = re.compile(r"(.*?)[\s_.(#-]*\d+\)?")


def place_of(path: str, capture_name: str, pattern: str | None = None) -> Place:
    """`path` is relative to the capture folder. One that the pattern does not match follows the folder rules."""
    path = unicodedata.normalize("NFC", path)  # macOS stores accents apart from their letters
    if pattern and (match := re.search(pattern, path)) and match["chip"]:
        series = match.groupdict().get("series") or ""
        chip = f"{series}/{match['chip']}" if series else match["chip"]
        return Place(series or chip.rpartition("/")[0], chip, match.groupdict().get("burst") or None)

    *folders, name = path.split("/")
    burst = folders.pop() if folders and _BURST_FOLDER.fullmatch(folders[-1]) else None
    if folders:
        return Place("/".join(folders[:-1]), "/".join(folders), burst)
    numbered = _NUMBERED_NAME.fullmatch(PurePosixPath(name).stem)
    return Place("", numbered[1] if numbered and numbered[1] else capture_name, burst)
