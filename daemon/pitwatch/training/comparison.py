"""The new model beside the one in use, on labelled frames."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pitwatch.pipeline import AnalyseFile, WorkerPool
from pitwatch.records import Verdict
from pitwatch.settings import ModelSettings, Settings
from pitwatch.training.study import Sample

_CHANCE_ALLOWED = 0.05
_FEW_FRAMES = 15
_TELLING_GAIN = 2


@dataclass(frozen=True)
class Comparison[Answer]:
    truth: list[Answer]
    in_use: list[Answer]
    new: list[Answer]

    @staticmethod
    def on(samples: Sequence[Sample], new_model: Path, settings: Settings) -> Comparison[Verdict]:
        in_use, new = (_verdicts_of(model, samples, settings) for model in (settings.model.dir, new_model))
        return Comparison([sample.label.verdict for sample in samples], in_use, new)

    def right(self, answers: list[Answer]) -> int:
        return sum(said == true for said, true in zip(answers, self.truth, strict=True))

    def conclusion(self, gain_on_learnt: int, part: str = "model") -> str:
        """By a sign test on the frames that only one of the two gets right."""
        trios = list(zip(self.truth, self.in_use, self.new, strict=True))
        mended = sum(old != true == new for true, old, new in trios)
        spoiled = sum(old == true != new for true, old, new in trios)
        changed = mended + spoiled
        by_chance = sum(math.comb(changed, count) for count in range(max(mended, spoiled), changed + 1)) / 2**changed
        if by_chance <= _CHANCE_ALLOWED:
            return f"The new {part} is {'better.' if mended > spoiled else 'worse. Keep the one in use.'}"
        if mended > spoiled:
            return f"The new {part} looks better, but there is too little data to tell. Label more frames."
        if gain_on_learnt >= _TELLING_GAIN:  # one held-out chip may simply lack the trouble
            return (
                f"There is too little data to tell: the new {part} gets {gain_on_learnt} more right of those that it"
                " learnt from, but no more of the held-out ones. Label frames from more chips."
            )
        if len(trios) < _FEW_FRAMES:
            return f"The new {part} is no better on these, but there is too little data to tell. Label more frames."
        return f"The new {part} is no better. Keep the one in use."


def _verdicts_of(model: Path | None, samples: Sequence[Sample], settings: Settings) -> list[Verdict]:
    """From the daemon's own workers, and so from the int8 model and the files themselves."""
    with WorkerPool(settings.model_copy(update={"model": ModelSettings(dir=model)})) as pool:
        answers = {file: pool.submit(AnalyseFile(file)) for file in {sample.label.file for sample in samples}}
        return [answers[sample.label.file].result().readings[sample.page].verdict for sample in samples]
