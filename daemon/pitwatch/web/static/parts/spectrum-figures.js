// What a paper quotes of a spectrum, and its errors by cause.
import { h } from "../dom.js";
import { number } from "../format.js";
import { powerOfTen } from "./physics-charts.js";
import { figure } from "./result.js";

/** Three significant digits. */
function short(value) {
  if (value < 1e4) return String(+value.toPrecision(3));
  const [digits, exponent] = value.toExponential(2).split("e+");
  return `${digits}×${powerOfTen(exponent)}`;
}

function interval(name, [value, low, high], unit) {
  if (value != null) return figure(name, short(value), `${short(low)} to ${short(high)} ${unit}`);
  if (low && high != null) return figure(name, "undecided", `${short(low)} to ${short(high)} ${unit}`);
  if (low) return figure(name, `≥ ${short(low)}`, unit);
  return high == null ? figure(name, "undecided") : figure(name, `≤ ${short(high)}`, unit);
}

const energies = (holder, name) => ["", "_low", "_high"].map((end) => holder[`${name}${end}_mev`]);

export function quotedFigures(spectrum) {
  const { fit, fluence, area_unit: area, detection_limit: limit } = spectrum;
  const mev = spectrum.absorber_al_um ? "MeV before the absorber" : "MeV";
  const chi2 = fit.p_value != null && `χ² ${number(fit.chi2)} for ${fit.degrees_of_freedom} degrees of freedom`;
  return h(
    "dl",
    { class: "figures" },
    interval("Temperature", energies(fit, "temperature"), mev),
    interval("Cutoff", energies(fit, "cutoff"), mev),
    interval("Fluence", [fluence.value, fluence.low, fluence.high], `per ${area}`),
    chi2 && figure("Goodness of fit", fit.p_value < 0.001 ? "p < 0.001" : `p = ${fit.p_value.toPrecision(2)}`, chi2),
    figure("Window", spectrum.window_mev.map(short).join(" to "), "MeV at the chip"),
    interval("Mean in the window", energies(spectrum, "mean"), "MeV at the chip"),
    figure("Area examined", short(spectrum.area), area),
    limit != null && figure("Detection limit", short(limit), `per ${area}`),
  );
}

export function errorTable(errors) {
  const names = Object.keys(errors);
  const causes = [...new Set(names.flatMap((name) => Object.keys(errors[name])))];
  const matters = (cause) => names.some((name) => errors[name][cause] >= 0.0005);
  const capital = (word) => word[0].toUpperCase() + word.slice(1);
  const cell = (part) => h("td", null, part == null ? "–" : `${number(100 * part, 1)} %`);
  const row = (cause) =>
    h(
      "tr",
      null,
      h("th", { scope: "row" }, capital(cause)),
      names.map((name) => cell(errors[name][cause])),
    );
  const headings = ["Error from", ...names].map((name) => h("th", { scope: "col" }, capital(name)));
  return h("table", null, h("thead", null, h("tr", null, headings)), h("tbody", null, causes.filter(matters).map(row)));
}
