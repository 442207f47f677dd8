"""Teaching the finder and the examiner the pits that a lab marked."""

from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
import structlog
from numpy.random import Generator

from pitwatch.geometry import centres_of
from pitwatch.records import RadiusRange, Table
from pitwatch.training import build
from pitwatch.training.comparison import Comparison
from pitwatch.training.cutouts import Cutout, bare_plastic, cut_out, with_cutouts
from pitwatch.training.examiner_examples import examiner_examples
from pitwatch.training.examples import Examples, simulate
from pitwatch.training.finder_examples import finder_example
from pitwatch.training.fit import fit
from pitwatch.training.marked_frames import MarkedFrame, is_pit
from pitwatch.training.networks import fix_first_layer
from pitwatch.training.recipes import RECIPES
from pitwatch.training.scenes import Scene, draw_scene
from pitwatch.vision.model import Model, load_model
from pitwatch.vision.pits import find_pits
from pitwatch.vision.prepared import Prepared

_HELD_OUT_SHARE = 0.2
_SCENES, _LAB_SHARE = 1400, 0.4  # that share of them get the lab's cut-outs
_STEPS = {"finder": 2500, "examiner": 8000}
_PEAK_RATE = 6e-4
log = structlog.get_logger()


def teach_finder(
    marked: Sequence[MarkedFrame], folder: Path, search: RadiusRange, seed: int, effort: float
) -> list[str]:
    """Retrain the finder and examiner of the model in the folder. Returns the findings, a paragraph each."""
    rng = np.random.default_rng(seed)
    keras.utils.set_random_seed(seed)
    shuffled = [marked[index] for index in rng.permutation(len(marked)).tolist()]
    aside = max(round(_HELD_OUT_SHARE * len(marked)), 1) if len(marked) > 1 else 0
    held_out, learnt = shuffled[:aside], shuffled[aside:]

    count = max(int(_SCENES * effort), 16)
    log.info("simulating", frames=count)
    scenes = simulate(draw_scene, build.UNSHIPPED_SEEDS + seed, count + max(count // 10, 4))
    scenes, unseen, cutouts = scenes[:count], scenes[count:], _cutouts(learnt, rng)
    scenes = [with_cutouts(scene, cutouts, rng) if rng.random() < _LAB_SHARE else scene for scene in scenes]

    def retrain(name: str, training: Examples, unseen: Examples) -> None:
        network, steps = build.load_float(name, folder), max(int(_STEPS[name] * effort), 2)
        if name == "examiner":
            fix_first_layer(network)
        fit(network, training, RECIPES[name].method, steps, rng, _PEAK_RATE)
        build.save(name, folder, network, training, unseen, {"seed": seed, "training_frames": count, "steps": steps})

    def candidates(part: list[Scene], model: Model) -> Examples:
        return Examples.of_batches(examiner_examples(scene, model.finder, model.examiner, rng) for scene in part)

    in_use = load_model(folder)
    retrain("finder", *(Examples.of(map(finder_example, part)) for part in (scenes, unseen)))
    retrain("examiner", *(candidates(part, load_model(folder)) for part in (scenes, unseen)))
    return _findings(held_out, learnt, in_use, load_model(folder), search)


def _cutouts(frames: Sequence[MarkedFrame], rng: Generator) -> list[Cutout]:
    spots = [(frame.image, mark) for frame in frames for mark in frame.marks]
    cutouts = [cut_out(image, mark.x, mark.y, mark.radius, is_pit(mark)) for image, mark in spots]
    return cutouts + [bare_plastic(image, mark.radius, rng) for image, mark in spots[::2]]


def _findings(
    held_out: Sequence[MarkedFrame], learnt: Sequence[MarkedFrame], in_use: Model, new: Model, search: RadiusRange
) -> list[str]:
    (comparison, unmarked), (on_learnt, _) = (_compare(group, in_use, new, search) for group in (held_out, learnt))
    marks = [mark for frame in (*held_out, *learnt) for mark in frame.marks]
    pits = sum(map(is_pit, marks))
    return [
        f"Marked spots: {pits} pits and {len(marks) - pits} that are not, on {len(held_out) + len(learnt)} frames.",
        f"The {len(held_out)} held-out frames have {len(comparison.truth)} spots that were marked, or counted and left"
        f" alone. The new finder gets {comparison.right(comparison.new)} right; the one in use gets"
        f" {comparison.right(comparison.in_use)}. The new one also counts {unmarked} spots that nobody has judged.",
        comparison.conclusion(on_learnt.right(on_learnt.new) - on_learnt.right(on_learnt.in_use), "finder"),
    ]


def _compare(
    frames: Sequence[MarkedFrame], in_use: Model, new: Model, search: RadiusRange
) -> tuple[Comparison[bool], int]:
    """Marks are the old model's mistakes, so the pits that it counted with no objection are tested too."""
    comparison: Comparison[bool] = Comparison([], [], [])
    unjudged = 0
    for frame in frames:
        found = (find_pits(model, Prepared.of(frame.image), search).pits for model in (in_use, new))
        before, after = (pits[~pits["doubtful"]] for pits in found)
        spots = [(complex(mark.x, mark.y), mark.radius, is_pit(mark)) for mark in frame.marks]
        left_alone = before[~_at_any(before, spots)]
        spots += [(complex(x, y), radius, True) for x, y, radius in left_alone[["x", "y", "radius"]].tolist()]
        for spot in spots:
            comparison.truth.append(spot[2])
            comparison.in_use.append(bool(_at_any(before, [spot]).any()))
            comparison.new.append(bool(_at_any(after, [spot]).any()))
        unjudged += int(np.sum(~_at_any(after, spots)))
    return comparison, unjudged


def _at_any(pits: Table, spots: list[tuple[complex, float, bool]]) -> Table:
    """Which pits have the place, and roughly the size, of one of the spots."""
    centres, radii = np.array([spot[0] for spot in spots]), np.array([spot[1] for spot in spots])
    near = np.abs(centres_of(pits)[:, None] - centres) < 0.5 * radii + 2
    return np.asarray((near & (np.abs(pits["radius"][:, None] - radii) < 0.4 * radii + 2)).any(1))
