"""A model folder's card, written from the records that training leaves in it."""

import json
from pathlib import Path

from pitwatch.vision.model import NETWORKS

_CARD = """# Model card

Four full-int8 TFLite networks, run by LiteRT. `pitwatch {command}` wrote this card and the files beside it.
{lab}
| Network | What it is given | What it answers |
| --- | --- | --- |
| Classifier | The frame at 256×192, divided by its brightness | `clear`, `mark`, `dark`, `crowded`, or `unexplained` for dark-field light |
| Gauge | 96 patches of 32×32 px at strong edges, each with its surroundings | The blur, how sure it is of that, and whether the stage was moving |
| Finder | The frame at half size, divided by its illumination | For each 8×8 px cell: a candidate pit and its ellipse, and whether a field stop, caption or crosshair hides the cell |
| Examiner | The brightness along 24 rays through one candidate, at full size | Whether it is a pit, where its edge crosses each ray, and its blur |

| Network | Size | Seed | Training frames | Steps | Held-out score, float | Held-out score, int8 |
| --- | --- | --- | --- | --- | --- | --- |
{rows}

## Training data

The shipped model learnt from simulated frames only, each of its own random chip and microscope. Real micrographs from other
labs guided what the simulator draws, and the focus limit. The held-out scores are on other frames from the same simulator, which
are far dirtier than most real ones. The finder is scored on cells and the examiner on the finder's candidates, so neither score is
a share of pits.

## Limits

- Some part of a pit must be darker than the plastic around it, as in transmitted bright-field light.
- The finder knows radii of 3 to 70 px. Larger pits are sought in the frame at a third of its size.
- A very oblique track, whose mouth is about twice as long as it is wide, can be taken for a scratch.
- Frames with under about 30 % of their area in pits were taught as `clear`, and over 60 % as `crowded`. Between, either
  answer may come.
- Engraving on under 2.5 % of a frame, fewer than three code dots, and a dark edge on under 10 % were not taught.
- A frame whose plastic is dimmer than about 20 of 255 is `dark`.
- Black pits wider than a tenth of the frame and standing in rows can be taken for code dots.

## Files

| File | Holds |
| --- | --- |
| `NAME.tflite` | The network |
| `NAME.weights.npz` | Its float weights, for retraining |
| `NAME.known.npz` | Its hash, and an input with its answer, checked at every start |
| `NAME.json` | The figures above |
| `focus.json` | The widest edge that is still sharp |
| `efficiency.json` | The share of simulated pits that this model finds, by radius, contrast and crowding |
| `focus-curve.json` | One microscope's focus curve, if `pitwatch focus` has learnt it |
"""  # noqa: E501 - table rows


def write_card(folder: Path, lab: str = "") -> None:
    """`lab` is a section on what a lab's own frames taught the model."""
    rows = "\n".join(_row(folder, name) for name in NETWORKS)
    card = _CARD.format(command="train" if lab else "build-model", lab=lab, rows=rows)
    (folder / "CARD.md").write_text(card, encoding="utf-8")


def _row(folder: Path, name: str) -> str:
    record = json.loads((folder / f"{name}.json").read_text())
    scores = (
        ", ".join(f"{score.replace('_', ' ')} {value:.1%}" for score, value in record[kind].items())
        for kind in ("float", "int8")
    )
    size = f"{(folder / f'{name}.tflite').stat().st_size // 1000} kB"
    cells = name.capitalize(), size, record["seed"], record["training_frames"], record["steps"], *scores
    return f"| {' | '.join(map(str, cells))} |"
