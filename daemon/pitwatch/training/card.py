"""A model folder's card, written from the records that training leaves in it."""

import json
from pathlib import Path

_CARD = """# Model card

Two full-int8 TFLite networks, run by LiteRT. `pitwatch {command}` wrote this card and the files beside it.
{lab}
| | Classifier | Finder |
| --- | --- | --- |
| Job | Rejects frames that cannot be measured | Proposes each pit's centre and shape |
| Input | The frame at 256×192, averaged and point-sampled, divided by its brightness | The frame at half size, divided by its illumination |
| Output | `clear`, `mark`, `dark` or `crowded` | A score and an ellipse for each 8×8 px cell |
| Size | {classifier[kilobytes]} kB | {finder[kilobytes]} kB |
| Seed | {classifier[seed]} | {finder[seed]} |
| Training frames | {classifier[training_frames]} | {finder[training_frames]} |
| Steps of 16 | {classifier[steps]} | {finder[steps]} |
| Held-out frames | {classifier[held_out_frames]} | {finder[held_out_frames]} |
| Held-out score, float | {classifier[float]} | {finder[float]} |
| Held-out score, int8 | {classifier[int8]} | {finder[int8]} |

`good`, `empty` and `blurred` are decided among the `clear` frames by measurement, with the limit in `focus.json`. Radii
come from fitting edges at full resolution, never from a network.

## Training data

The shipped model learnt from simulated frames only, each of its own random chip and microscope. Real micrographs from other
labs guided what the simulator draws, and the focus limit. The held-out scores are on frames from the same simulator. The
finder's count cells, including those of buried and blurred pits, so they are lower than its scores by pit.

## Limits

- Pits must be darker at the rim than the plastic around them, as in transmitted bright-field light.
- The finder knows radii of 4.5 to 70 px. Larger pits are sought in the frame at a third of its size.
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
"""  # noqa: E501 - table rows


def write_card(folder: Path, lab: str = "") -> None:
    """`lab` is a section on what a lab's own frames taught the model."""
    records = {}
    for name in ("classifier", "finder"):
        record = json.loads((folder / f"{name}.json").read_text())
        for kind in ("float", "int8"):
            record[kind] = ", ".join(f"{score.replace('_', ' ')} {value:.1%}" for score, value in record[kind].items())
        records[name] = record | {"kilobytes": (folder / f"{name}.tflite").stat().st_size // 1000}
    card = _CARD.format(command="train" if lab else "build-model", lab=lab, **records)
    (folder / "CARD.md").write_text(card, encoding="utf-8")
