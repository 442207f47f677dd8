"""Teaching the shipped model a lab's own microscope."""

import json
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import keras
import numpy as np
import structlog

from pitwatch.focusing.curve import CURVE_FILE
from pitwatch.records import Image
from pitwatch.settings import Settings
from pitwatch.training import build
from pitwatch.training.card import write_card
from pitwatch.training.classifier_examples import classifier_example
from pitwatch.training.comparison import Comparison
from pitwatch.training.examples import Examples, simulate
from pitwatch.training.figures import write_figures
from pitwatch.training.fit import Check, best_of, fit
from pitwatch.training.focus_fit import fit_focus
from pitwatch.training.labels import TEACHABLE
from pitwatch.training.marked_frames import MarkedFrame
from pitwatch.training.networks import DEFAULT_SHAPE, Shape, inherit
from pitwatch.training.recipes import RECIPES
from pitwatch.training.search import search_shapes
from pitwatch.training.split import set_aside
from pitwatch.training.study import Sample
from pitwatch.training.teach_finder import teach_finder
from pitwatch.training.variants import relit
from pitwatch.vision.model import load_model, shipped_model_folder

_HELD_OUT_SHARE, _VALIDATION_SHARE = 0.2, 0.15
_SIMULATED, _SIMULATED_ASIDE = 2400, 300  # frames to learn from; and for each of validation and the final score
_STEPS, _TRIAL_STEPS, _PEAK_RATE = 1400, 200, 5e-4
log = structlog.get_logger()


@dataclass(frozen=True)
class Plan:
    seed: int
    effort: float
    search_minutes: float
    limit_ms: float


@dataclass(frozen=True)
class _Trained:
    shape: Shape
    model: Any
    checks: list[Check]

    @property
    def loss(self) -> float:
        return best_of(self.checks).validation_loss or 0


def teach(
    samples: Sequence[Sample], marked: Sequence[MarkedFrame], folder: Path, settings: Settings, plan: Plan
) -> list[str]:
    """Write a model and its card into the folder. Returns the findings, a paragraph each.

    Labelled frames teach the classifier and the focus limit, and marked pits the finder and the examiner. Whatever is
    not taught stays as in the model in use.
    """
    build.fill_from(folder, settings.model.dir)
    findings = teach_finder(marked, folder, settings.pits.radii, plan.seed, plan.effort) if marked else []
    findings += _teach_verdicts(samples, folder, settings, plan) if samples else []
    if settings.model.dir and (curve := settings.model.dir / CURVE_FILE).exists():
        if marked:
            findings.append("The new finder needs a focus curve of its own: run pitwatch focus again.")
        else:
            shutil.copyfile(curve, folder / CURVE_FILE)
    pictures = "![Learning curves](learning-curves.png)\n![Confusion](confusion.png)\n![Mistakes](mistakes.png)"
    report = ["\n## What the lab's frames taught it", *findings, *([pictures] if samples else []), "## The networks\n"]
    write_card(folder, "\n\n".join(report))
    return findings


def _teach_verdicts(samples: Sequence[Sample], folder: Path, settings: Settings, plan: Plan) -> list[str]:
    rng = np.random.default_rng(plan.seed)
    known, held_out, by_chip = set_aside(samples, _HELD_OUT_SHARE, 2, rng)
    learnt, checked, _ = set_aside(known, _VALIDATION_SHARE, 6, rng)

    count, aside = (max(int(frames * plan.effort), 16) for frames in (_SIMULATED, _SIMULATED_ASIDE))
    log.info("simulating", frames=count + 2 * aside)
    drawn = Examples.of(simulate(classifier_example, build.UNSHIPPED_SEEDS + plan.seed, count + 2 * aside))
    clear = [sample.examples[0][0] for sample in learnt if sample.evidence]
    training, validation = _mixed(learnt, drawn[2 * aside :], clear), _mixed(checked, drawn[:aside], clear)
    best, search_finding = _train(training, validation, plan)

    shipped, unseen = load_model(), drawn[aside : 2 * aside]
    focus = fit_focus(known, shipped.focus_limit)
    (folder / "focus.json").write_text(json.dumps(asdict(focus)) + "\n")
    record = {"seed": plan.seed, "training_frames": len(learnt) + count, "steps": best_of(best.checks).step}
    build.save("classifier", folder, best.model, training, unseen, record | {"shape": asdict(best.shape)})

    comparison, on_learnt = (Comparison.on(group, folder, settings) for group in (held_out, known))
    before, after = (
        build.score_int8("classifier", model.classifier, unseen)["accuracy"] for model in (shipped, load_model(folder))
    )
    findings = [
        _describe_labels(samples, held_out, by_chip),
        *search_finding,
        f"The focus limit is {focus.width_px:.1f} px; the shipped one is {shipped.focus_limit.width_px:.1f} px.",
        f"On {len(unseen)} simulated frames of other microscopes, the classifier gets {after:.1%} right;"
        f" the shipped one gets {before:.1%}.",
        f"Of the {len(held_out)} held-out frames, the new model gets {comparison.right(comparison.new)} right;"
        f" the model in use gets {comparison.right(comparison.in_use)}.",
        comparison.conclusion(on_learnt.right(on_learnt.new) - on_learnt.right(on_learnt.in_use)),
    ]
    write_figures(folder, best.checks, held_out, comparison)
    return findings


def _train(training: Examples, validation: Examples, plan: Plan) -> tuple[_Trained, list[str]]:
    """The default shape, or the search's best if that does better; and what the search found."""
    parent = build.load_float("classifier", shipped_model_folder())

    def trained(shape: Shape, steps: int) -> _Trained:
        keras.utils.set_random_seed(plan.seed)
        model, rng = inherit(parent, shape), np.random.default_rng(plan.seed)
        steps = max(int(steps * plan.effort), 2)
        checks = fit(model, training, RECIPES["classifier"].method, steps, rng, _PEAK_RATE, validation)
        return _Trained(shape, model, checks)

    default = trained(DEFAULT_SHAPE, _STEPS)
    if not plan.search_minutes:
        return default, []
    search = search_shapes(
        lambda shape: trained(shape, _TRIAL_STEPS).loss,
        training.images[0],
        plan.search_minutes,
        plan.limit_ms,
        plan.seed,
    )
    tried = f"The search tried {search.tried} networks, of which {search.too_slow} took over {plan.limit_ms:g} ms."
    if search.challenger is None:
        return default, [f"{tried} None could rival the default network, which is kept."]
    rival = trained(search.challenger, _STEPS)
    wins = rival.loss < default.loss
    outcome = "beats the default network, and is kept" if wins else "does not beat the default network, which is kept"
    losses = f"validation loss {rival.loss:.4f} against {default.loss:.4f}"
    return rival if wins else default, [f"{tried} The best other ({rival.shape}) {outcome}: {losses}."]


def _mixed(samples: Sequence[Sample], simulated: Examples, clear_thumbnails: list[Image]) -> Examples:
    """About a third the lab's frames, a quarter simulated ones under its lighting, and the rest plain simulated."""
    mixed = _examples(samples).joined(simulated, 0.55)
    return mixed.joined(relit(simulated, clear_thumbnails), 0.25) if clear_thumbnails else mixed


def _examples(samples: Sequence[Sample]) -> Examples:
    """A class with few examples is drawn more often. Obstacles that were drawn in count for less than real ones."""
    examples = Examples.of(pair for sample in samples for pair in sample.examples)
    classes = examples.targets.argmax(1)
    as_labelled = classes == [sample.examples[0][1].argmax() for sample in samples for _ in sample.examples]
    weights = np.where(as_labelled, 1, 0.5)
    return replace(examples, weights=weights / np.sqrt(np.bincount(classes, weights))[classes])


def _describe_labels(samples: Sequence[Sample], held_out: Sequence[Sample], by_chip: bool) -> str:
    counts, tested = (Counter(sample.label.verdict for sample in group) for group in (samples, held_out))
    text = f"Labelled frames: {', '.join(f'{counts[verdict]} {verdict}' for verdict in TEACHABLE)}."
    if by_chip:
        chips = ", ".join(sorted({sample.label.chip or "unknown" for sample in held_out}))
        text += f" Held out by chip: {chips}."
    else:
        text += " They name fewer than two chips, so fields were held out; another chip may fare worse."
    if untested := [verdict for verdict in TEACHABLE if not tested[verdict]]:
        text += f" No held-out frame is {' or '.join(untested)}, so that is untested on this microscope."
    return text
