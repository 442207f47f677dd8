"""Reading each labelled frame once, for all that training needs of it."""

import functools
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass

import numpy as np

from pitwatch.decoding import UnreadableError, decode, read_bytes
from pitwatch.records import AREA_GRID, Floats, Image, RadiusRange, Reading, Verdict, hash_of
from pitwatch.training.examples import drawing_processes
from pitwatch.training.labels import Label, LabelError
from pitwatch.training.variants import class_of, variants
from pitwatch.vision import load_model
from pitwatch.vision.focus import FocusLimit
from pitwatch.vision.gauge import Survey, survey_focus
from pitwatch.vision.judging import judge, plainly_blurred
from pitwatch.vision.pits import Found, find_pits
from pitwatch.vision.prepared import Prepared

_VARIANTS_IN_ALL, _MOST_VARIANTS = 1200, 12
_shipped_model = functools.cache(load_model)


@dataclass(frozen=True)
class Evidence:
    """What focus is judged by."""

    survey: Survey | None
    found: Found
    size: tuple[int, int]
    search: RadiusRange

    def judged(self, focus: FocusLimit) -> Reading:
        return plainly_blurred(self.survey, focus, self.search) or judge(self.found, self.survey, self.size, focus)

    def as_sharp(self) -> Reading:
        """For recognising the field again, whatever its focus."""
        return Reading(Verdict.GOOD, 1, "", *self.size, self.found.pits, sharp_regions=np.ones(AREA_GRID, bool))


@dataclass(frozen=True)
class Sample:
    label: Label
    page: int
    pixels_hash: str
    examples: list[tuple[Image, Floats]]  # the first is the frame as it is
    evidence: Evidence | None  # None for a frame labelled as an obstacle


def study(labels: list[Label], search: RadiusRange, seed: int, effort: float) -> tuple[list[Sample], list[str]]:
    """The distinct frames, and why any files were left out."""
    count = int(np.clip(effort * _VARIANTS_IN_ALL // max(len(labels), 1), 2, _MOST_VARIANTS))
    samples: dict[str, Sample] = {}
    left_out = []
    with drawing_processes() as processes:
        answers = [processes.submit(_study, label, search, count, (seed, index)) for index, label in enumerate(labels)]
        for label, answer in zip(labels, answers, strict=True):
            try:
                pages = answer.result()
            except (OSError, UnreadableError) as error:
                left_out.append(f"{label.name}: {getattr(error, 'strerror', error)}")
                continue
            except BrokenProcessPool as error:
                raise LabelError(f"Reading {label.name}, or a file just after it, crashed the decoder.") from error
            for sample in pages:
                if (twin := samples.setdefault(sample.pixels_hash, sample).label).verdict != label.verdict:
                    processes.shutdown(cancel_futures=True)
                    raise LabelError(
                        f"{twin.name} ({twin.verdict}) and {label.name} ({label.verdict}) are the same picture."
                        " Give it one verdict."
                    )
    return list(samples.values()), left_out


def _study(label: Label, search: RadiusRange, count: int, seed: tuple[int, int]) -> list[Sample]:
    content, rng = read_bytes(label.file), np.random.default_rng(seed)
    if label.content_hash not in (None, hash_of(content)):
        raise UnreadableError("The file has changed since it was reviewed.")
    samples = []
    for page, frame in enumerate(decode(content)):
        if label.page in (None, page):
            evidence = None
            if class_of(label.verdict) == "clear":
                evidence = _evidence(Prepared.of(frame), search)
            samples.append(
                Sample(label, page, hash_of(frame.tobytes()), variants(frame, label.verdict, count, rng), evidence)
            )
    return samples


def _evidence(frame: Prepared, search: RadiusRange) -> Evidence:
    found = find_pits(_shipped_model(), frame, search)
    return Evidence(survey_focus(_shipped_model().gauge, frame), found, frame.size, search)
