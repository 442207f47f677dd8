"""From the files of a focus stack to a model folder that holds their curve."""

import shutil
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from pitwatch.decoding import UnreadableError, decode, read_bytes
from pitwatch.focusing.curve import CURVE_FILE
from pitwatch.focusing.joining import joined
from pitwatch.focusing.learning import learn_curve
from pitwatch.focusing.naming import stack_order
from pitwatch.focusing.stack import MOST_FRAMES, Lesson, StackError, StackFrame
from pitwatch.records import RadiusRange
from pitwatch.vision import Model, measure_regardless
from pitwatch.vision.model import model_files
from pitwatch.worker.jobs import LearnFocus

_TOO_MANY = f"A focus stack may have at most {MOST_FRAMES} frames. Choose only the frames of one field through focus."


def learn_focus(job: LearnFocus, model: Model, model_folder: Path | None, search: RadiusRange) -> Lesson | str:
    """The lesson is that of this stack alone, also when it is added to a curve."""
    if job.add and model.curve is None:
        return "The model in use has no focus curve to add to."
    plain = replace(model, curve=None)
    try:
        stack = _read_stack(job.stack, job.pages)
        lesson = learn_curve(stack, lambda frame: measure_regardless(frame, plain, search).pits)
        curve = replace(lesson.curve, radii_version=model.radii_version, turned=job.turned)
        if job.add and model.curve:
            curve = joined(model.curve, curve)
    except StackError as error:
        return str(error)
    for file in model_files(model_folder):
        shutil.copyfile(file, job.file / file.name)
    (job.file / CURVE_FILE).write_text(curve.to_json(), encoding="utf-8")
    return lesson


def _read_stack(files: Sequence[Path], pages: Container[int] | None) -> list[StackFrame]:
    if len(files) > MOST_FRAMES:
        raise StackError(_TOO_MANY)
    stack: list[StackFrame] = []
    for index, step in stack_order([file.name for file in files]):
        name = files[index].name
        try:
            for page, pixels in enumerate(decode(read_bytes(files[index]))):
                if page and len(files) > 1:
                    raise StackError(f"{name} has several pages. A stack is either one such file, or a file a frame.")
                if pages is not None and page not in pages:
                    continue
                if len(stack) == MOST_FRAMES:
                    raise StackError(_TOO_MANY)
                stack.append(StackFrame(name if len(files) > 1 else f"page {page}", step + page, pixels))
        except UnreadableError as error:
            raise StackError(f"{name} cannot be read. {error}") from error
    return stack
