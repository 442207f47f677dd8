// A chip's result: histogram, figures, progress and warnings.
import { h } from "../dom.js";
import { burstName, count, number } from "../format.js";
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

export function result(chip, width) {
  const used = chip.polarity === "all" ? "white and black" : chip.polarity;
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
            figure("Pits", number(chip.pits), `from ${used} frames`),
          ),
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

export function details(chip) {
  const density = chip.density;
  // A megapixel covers um_per_px² square millimetres.
  const [factor, unit] = chip.um_per_px ? [1 / chip.um_per_px ** 2, "mm²"] : [1, "megapixel"];
  const digits = density && density.error_per_megapixel * factor < 1 ? 2 : 1;
  return h(
    "dl",
    { class: "figures" },
    length(chip, "Median", chip.median_radius_px, 2),
    length(chip, "Peak", chip.peak_radius_px, 1),
    density
      ? figure(
          `Pits per ${unit}`,
          `${number(density.per_megapixel * factor, digits)} ± ${number(density.error_per_megapixel * factor, digits)}`,
          `Poisson error${density.burst ? `; empty frames of ${burstName(density.burst)}` : ""}`,
        )
      : figure("Density", "not known"),
    figure("Seen again", count(chip.repeated_pits, "time"), "counted once, at their sharpest"),
  );
}
