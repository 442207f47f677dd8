// A calibration applied to one chip. Every choice is kept in the address.
import { get, Refusal } from "../api.js";
import { choice, h, slot } from "../dom.js";
import { chipLink, number } from "../format.js";
import { choose, chosen, withoutChoices } from "../parts/address.js";
import { innerWidth } from "../parts/charts.js";
import { CUT_NAMES, cutsChart } from "../parts/cuts.js";
import { ENERGY, radiiChart, spectrumChart } from "../parts/physics-charts.js";
import { figure } from "../parts/result.js";
import { errorTable, quotedFigures } from "../parts/spectrum-figures.js";

const FATES = {
  measured: "With an energy",
  ambiguous: "Slow or fast",
  out_of_range: "Out of range",
  heavier_ion: "Heavier ions",
  uncalibrated_appearance: "Dark, of another polarity",
  oblique: "Oblique",
  removed_by_cuts: "Removed by cuts",
};
const NUMBERS = {
  min_mev: "Lowest energy (MeV)",
  max_mev: "Highest energy (MeV)",
  distance_mm: "Distance (mm)",
  shots: "Shots",
};
const DOWNLOADS = ["spectrum.csv", "energies.csv", "spectrum.json", "spectrum.png", "spectrum.pdf"];

function numberField(name, label) {
  const onchange = (event) => choose({ [name]: event.target.value.trim().replace(",", ".") });
  const input = h("input", { name, class: "short", inputmode: "decimal", value: chosen().get(name), onchange });
  return h("label", null, `${label} `, input);
}

/** The address may name one that is no longer offered, which must not be swapped for another. */
function pick(label, name, options) {
  const value = chosen().get(name) ?? "";
  const all = options.some(([option]) => option === value) ? options : [...options, [value, value]];
  return choice(label, all, value, (picked) => choose({ [name]: picked }));
}

function drawChoices({ calibrations, blanks }) {
  const named = (names) => names.map((name) => [name, name]);
  return [
    pick("Calibration", "calibration", named(calibrations)),
    pick("Blank", "blank", [["", "none"], ...named(blanks)]),
    pick("Branch", "branch", [["", "not known"], ...named(["rising", "falling"])]),
  ];
}

function beforeAbsorber(spectrum, width) {
  const { distance_mm: distance, shots } = spectrum.choices;
  const factor = spectrum.per_sr ? (distance / 10) ** 2 / shots : 1;
  const curves = spectrum.curves.map((curve) => [
    curve.incident_energies_mev,
    curve.incident_dn_de.map((rate) => rate * factor),
  ]);
  const xTitle = spectrum.incident ? `Energy before ${spectrum.absorber_al_um} µm of aluminium (MeV)` : "Energy (MeV)";
  const unit = spectrum.per_sr ? "sr per shot" : spectrum.area_unit;
  return spectrumChart(spectrum.per_sr ?? spectrum.incident, curves, { xTitle, unit }, width);
}

function drawSpectrum({ spectrum, query }, card) {
  const curves = spectrum.curves.map((curve) => [curve.energies_mev, curve.dn_de]);
  const link = (name) => h("a", { href: `/api/spectrum/${name}?${query}`, download: true }, name);
  return [
    h("h2", null, "Protons by energy", h("small", null, "with 68 % intervals")),
    quotedFigures(spectrum),
    spectrumChart(spectrum, curves, { xTitle: ENERGY, unit: spectrum.area_unit }, innerWidth(card)),
    (spectrum.per_sr || spectrum.incident) && beforeAbsorber(spectrum, innerWidth(card)),
    h("p", { class: "quiet" }, "Points are fitted bin by bin, and a triangle is a bound. The line is the exponential."),
    spectrum.notes.map((note, rank) => h("p", { class: rank < spectrum.warnings ? "notice" : "quiet" }, note)),
    h("div", { class: "buttons" }, "Download", DOWNLOADS.map(link)),
  ];
}

function drawLooks(spectrum, card) {
  const clear = () => choose(Object.fromEntries(CUT_NAMES.map((name) => [name, ""])));
  const isCut = CUT_NAMES.some((name) => spectrum.choices[name] != null);
  const fates = Object.entries(FATES).filter(([fate]) => spectrum[fate]);
  const legend = "Blue pits have an energy, orange ones may be slow or fast, and red ones are darker than protons.";
  return [
    h("h2", null, `All ${number(spectrum.pits)} pits`, h("small", null, "drag a dashed edge to cut")),
    cutsChart(spectrum, innerWidth(card), choose),
    h("p", { class: "quiet" }, `${legend} The grey band holds the calibration's protons, within 2 SD.`),
    h(
      "dl",
      { class: "figures" },
      fates.map(([fate, name]) => figure(name, number(spectrum[fate]))),
    ),
    isCut && h("div", { class: "buttons" }, h("button", { onclick: clear }, "Clear the cuts")),
  ];
}

const drawCheck = (spectrum, card) => [
  h(
    "h2",
    null,
    "Radii",
    h("small", null, `measured, with the fit as a line${spectrum.blank ? " and the blank dashed" : ""}`),
  ),
  radiiChart(spectrum.radii, innerWidth(card)),
  Object.keys(spectrum.errors).length > 0 && errorTable(spectrum.errors),
];

export function spectrumView(argument) {
  const id = withoutChoices(argument);
  const choices = slot("div", { class: "buttons" }, drawChoices);
  const fields = Object.entries(NUMBERS).map(([name, label]) => numberField(name, label));
  const refusal = slot("div", { class: "stack" }, ({ message, isCut }) => [
    h("p", { class: "notice" }, message),
    isCut && h("div", { class: "buttons" }, h("button", { onclick: () => history.back() }, "Back")),
  ]);
  const flux = slot("section", { class: "card", id: "spectrum" }, drawSpectrum);
  const looks = slot("section", { class: "card", id: "looks" }, drawLooks);
  const check = slot("section", { class: "card points" }, drawCheck);
  const columns = h("div", { class: "columns" }, h("div", null, flux), h("div", { class: "stack" }, looks, check));
  let asked;
  let outcome = { pending: true };

  /** A fit takes a moment, so it is asked for only when a choice or a chip has changed, and never holds up the page. */
  function fitIfChanged(chips) {
    const query = new URLSearchParams([["id", id], ...chosen()]);
    if (!query.has("distance_mm") || !query.has("shots"))
      for (const name of ["distance_mm", "shots"]) query.delete(name);
    const key = JSON.stringify([`${query}`, chips.filter((chip) => [id, query.get("blank")].includes(chip.id))]);
    if (key === asked || (outcome.asking === `${query}` && outcome.pending)) return;
    asked = key;
    outcome = { ...outcome, pending: true, asking: `${query}` };
    const settle = (result) => {
      if (asked !== key) return;
      outcome = result;
      if (result.unanswered) asked = null;
      else dispatchEvent(new CustomEvent("changed", { detail: {} }));
    };
    get(`/api/spectrum?${query}`).then(
      (spectrum) => settle({ spectrum, query: `${query}` }),
      (error) => settle(error instanceof Refusal ? { refused: error.message } : { unanswered: true }),
    );
  }

  return {
    title: `Spectrum of ${id}`,
    pollMs: 1500,
    element: h(
      "div",
      { class: "stack" },
      h("div", { class: "heading" }, h("h1", null, "Spectrum of ", h("a", { href: chipLink(id) }, id)), choices),
      h("div", { class: "buttons" }, fields),
      refusal,
      columns,
    ),
    async load() {
      const [{ chips }, { calibrations }] = await Promise.all([get("/api/chips"), get("/api/calibrations")]);
      if (!columns.isConnected) return {};
      if (!chosen().has("calibration")) choose({ calibration: calibrations[0] }, { filledIn: true });
      if (!chosen().has("calibration")) return { refused: "There is no calibration yet. Freeze one under Physics." };
      fitIfChanged(chips);
      const blanks = chips.filter((chip) => chip.role === "blank" && chip.id !== id).map((chip) => chip.id);
      return { offered: { calibrations, blanks: blanks.sort(), address: location.hash }, ...outcome };
    },
    show({ offered, spectrum, query, refused, pending }) {
      choices.show(offered);
      const message = refused ?? (pending && !spectrum ? "Fitting…" : null);
      refusal.show(message && { message, isCut: refused && CUT_NAMES.some((name) => chosen().has(name)) });
      columns.ariaBusy = Boolean(pending);
      flux.show(spectrum && { spectrum, query });
      looks.show(spectrum);
      check.show(spectrum);
    },
  };
}
