// The three things that an operator wants at a glance: which chip, whether its burst is good, and what to do next.
import { h } from "../dom.js";
import { burstName, chipLink, count, number } from "../format.js";

// By the burst's outcome: its sign, its mood, and what follows its name.
const OUTCOMES = {
  good: ["✓", "good", "is good"],
  too_few: ["✕", "bad", "is not good enough"],
  under_way: ["…", "open", "is not judged yet"],
  snapshots: ["–", "open", "is too short to judge"],
  excluded: ["–", "open", "is excluded"],
};

const line = (sign, mood, sentence, detail) =>
  h(
    "p",
    { class: `finding ${mood}` },
    h("span", { "aria-hidden": "true" }, sign),
    h("b", null, sentence),
    h("span", { class: "quiet" }, detail),
  );

function burstLine({ burst, chip, min_good_frames: needed }) {
  const [sign, mood, verdict] = OUTCOMES[burst.outcome];
  const kind = chip.role === "calibration" ? "good" : "usable";
  const tally = `${number(burst.usable)} ${kind} of ${number(burst.frame_count)}`;
  const need = burst.usable < needed ? `; a burst needs ${needed}` : "";
  return line(sign, mood, `${burstName(burst.name)} ${verdict}.`, `${tally}${need}.`);
}

function nextStepLine({ burst, chip }) {
  const pits = `${number(chip.pits)} of ${count(chip.enough.pits, "pit")}`;
  const frames = `${number(chip.fields)} of ${count(chip.enough.frames, "distinct frame")}`;
  const progress =
    chip.role === "blank" ? `A blank needs ${count(chip.enough.frames, "sharp frame")}.` : `${pits}, ${frames}.`;
  if (chip.enough.reached) return line("✓", "good", "This chip has enough. Go on to the next.", progress);
  if (burst.coming_in || burst.outcome === "under_way")
    return line("…", "open", "Not enough yet. Let the burst finish.", progress);
  return line("↻", "again", "Take another burst.", progress);
}

/** `now` is the answer of /api/now. */
export const standing = (now) => [
  h("h2", null, h("a", { href: chipLink(now.chip.id) }, now.chip.id)),
  burstLine(now),
  nextStepLine(now),
  now.burst.unexplained && h("p", { class: "notice" }, now.burst.unexplained),
];
