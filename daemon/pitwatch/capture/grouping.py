"""Helping a person get the grouping right: noticing when it looks wrong, and a pattern from parts pointed at."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

_WORD, _BETWEEN_WORDS = r"[^\s_.()/-]+", r"[\s_.()-]"
_FEWEST_TO_JUDGE = 3
_MOST_BURSTS = 5


def parts_of(path: str) -> list[str]:
    """What can be pointed at: each folder, and then each word of the file's name."""
    *folders, name = path.split("/")
    return folders + re.findall(_WORD, name.rpartition(".")[0])


def pattern_from(path: str, chip: Collection[int], burst: Collection[int] = ()) -> str:
    """A `capture.pattern` for paths built like this one. `chip` and `burst` are positions in `parts_of(path)`.

    The folders before the first of them are the series, so that chips of one name in two series stay apart.
    """
    depth = path.count("/")
    roles = {"chip": sorted(chip), "burst": sorted(burst)}
    chosen = sorted([*chip, *burst])
    if not chip or len(set(chosen)) < len(chosen) or not 0 <= chosen[0] <= chosen[-1] < len(parts_of(path)):
        raise ValueError("Point at the part that names the chip, and at another for the burst if there is one.")
    pieces = ["[^/]+" if at < depth else _WORD for at in range(chosen[-1] + 1)]
    for role, positions in roles.items():
        if positions:
            if positions[-1] - positions[0] >= len(positions):
                raise ValueError(f"The parts that name the {role} must be next to each other.")
            pieces[positions[0]] = f"(?P<{role}>{pieces[positions[0]]}"
            pieces[positions[-1]] += ")"
    if series_depth := min(depth, chosen[0]):
        pieces[0] = f"(?P<series>{pieces[0]}"
        pieces[series_depth - 1] += ")"
    folders = "".join(f"{piece}/" for piece in pieces[:depth])
    words = "".join(f"{piece}{_BETWEEN_WORDS}+" for piece in pieces[depth:])
    return f"^{folders}" + (f"{_BETWEEN_WORDS}*{words}[^/]*$" if words else "")


def doubt_about(frames_of_chip: Mapping[str, int], by_pattern: bool) -> str | None:
    """Why this grouping looks wrong, if it does. `by_pattern` means that a person chose it."""
    lonely = [chip for chip, frames in frames_of_chip.items() if frames == 1]
    if len(lonely) >= _FEWEST_TO_JUDGE and len(lonely) > len(frames_of_chip) / 2:
        return (
            f"{len(lonely)} of {len(frames_of_chip)} chips have only one frame, such as {lonely[0]}. "
            "A part of the path that changes with each frame may have been taken for the chip's name."
        )
    numbered = [chip for chip in frames_of_chip if re.search(r"/\d\d?$", chip)]
    siblings = Counter(chip.rpartition("/")[0] for chip in numbered)
    if not by_pattern and len(numbered) > len(siblings) > 1 and max(siblings.values()) <= _MOST_BURSTS:
        return f"Folders named only by a number, such as {numbered[0]}, are taken for chips, but they may be bursts."
    return None
