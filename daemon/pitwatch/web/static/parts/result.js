// A chip's result: histogram, figures, progress and warnings.
import { h } from "../dom.js";
import { count, number } from "../format.js";
import { histogram } from "./charts.js";

export const figure = (name, value, note) =>
  h("div", null, h("dt", null, name), h("dd", null, value, note && h("small", null, note)));

function length(chip, name, px, digits, whyUnknown) {
  if (px == null) return figure(name, "not known", whyUnknown);
  return figure(name, `${number(px, digits)} px`, chip.um_per_px && `${number(px * chip.um_per_px, digits)} µm`);
}

const progress = (name, value, wanted) =>
  h(
    "label",
    { class: "progress" },
    h("span", null, `${number(value)} of ${number(wanted)} ${name}`),
    h("progress", { value, max: wanted }),
  );

function focusNote(chip) {
  const error = `${number(100 * chip.focus_error, 1)} %`;
  const remedy = [h("a", { href: "#/setup" }, "A focus stack"), " would remove that."];
  const note = chip.focus_corrected
    ? `Radii are corrected for focus, to about ${error}.`
    : [`Focus may have moved all these radii by ${error}. `, remedy];
  return h("p", { class: "quiet" }, note);
}

export function result(chip, width) {
  const white = chip.histogram.white_counts.reduce((sum, pits) => sum + pits, 0);
  const looks = `${number(white)} white, ${number(chip.pits - white)} black`;
  return [
    chip.pits
      ? [
          histogram(chip, width),
          h(
            "dl",
            { class: "figures" },
            length(chip, "Mean radius", chip.mean_radius_px, 2),
            length(chip, "Standard error", chip.sem_radius_px, 3, "needs 5 distinct fields"),
            length(chip, "SD of pits", chip.sd_radius_px, 2),
            figure("Pits", number(chip.pits), looks),
          ),
          focusNote(chip),
        ]
      : h("p", { class: "placeholder" }, "No pits yet. The histogram starts with the first good frame."),
    chip.warnings.map((warning) => h("p", { class: "notice" }, warning.message)),
    h(
      "div",
      { class: "enough" },
      h("b", null, chip.enough.reached ? "✓ Enough from this chip" : "Not enough yet"),
      progress("pits", chip.pits, chip.enough.pits),
      progress("distinct frames", chip.fields, chip.enough.frames),
    ),
  ];
}

function densityFigure({ density, um_per_px: scale }) {
  if (!density) return figure("Density", "not known");
  // A megapixel covers um_per_px² square millimetres.
  const [factor, unit] = scale ? [1 / scale ** 2, "mm²"] : [1, "megapixel"];
  const [value, error] = [density.per_megapixel * factor, density.error_per_megapixel * factor];
  const digits = error < 1 ? 2 : 1;
  if (density.is_lower_bound) {
    const crowded = `${number(100 * density.crowded_share)} % of the sharp frames are crowded`;
    const why = density.crowded_share ? crowded : "most pits cannot be found";
    return figure(`Pits per ${unit}`, `over ${number(Math.max(value - error, 0), digits)}`, why);
  }
  const corrected = density.efficiency < 0.995 && `corrected for ${number(100 - 100 * density.efficiency)} % missed`;
  return figure(`Pits per ${unit}`, `${number(value, digits)} ± ${number(error, digits)}`, corrected);
}

export function details(chip) {
  return h(
    "dl",
    { class: "figures" },
    length(chip, "Median", chip.median_radius_px, 2),
    length(chip, "Peak", chip.peak_radius_px, 1),
    densityFigure(chip),
    figure("Seen again", count(chip.repeated_pits, "time"), "counted once, at their sharpest"),
  );
}
