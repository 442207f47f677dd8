// A calibration applied to one chip.
import { get, Refusal } from "../api.js";
import { choice, h, slot } from "../dom.js";
import { chipLink, number } from "../format.js";
import { innerWidth } from "../parts/charts.js";
import { looksChart, spectrumChart } from "../parts/physics-charts.js";
import { figure } from "../parts/result.js";

const FATES = {
  measured: "With an energy",
  ambiguous: "Ambiguous",
  out_of_range: "Out of range",
  oblique: "Oblique",
  uncalibrated_appearance: "Other appearance",
  removed_by_cuts: "Removed by cuts",
};
const mev = (value) => (value == null ? "none" : `${number(value, 2)} MeV`);

export function spectrumView(id) {
  const chosen = { calibration: "", branch: "", blank: "" };
  const query = () => new URLSearchParams([["id", id], ...Object.entries(chosen).filter(([, value]) => value)]);
  const choose = (name, key, options) =>
    choice(name, options, chosen[key], (value) => {
      chosen[key] = value;
      dispatchEvent(new CustomEvent("changed", { detail: {} }));
    });

  const controls = slot("div", { class: "buttons" }, ({ calibrations, blanks }) => [
    choose(
      "Calibration",
      "calibration",
      calibrations.map((name) => [name, name]),
    ),
    choose("Branch", "branch", [
      ["", "not chosen"],
      ["rising", "rising"],
      ["falling", "falling"],
    ]),
    choose("Blank", "blank", [["", "none"], ...blanks.map((name) => [name, name])]),
  ]);
  const refusal = slot("div", { class: "stack" }, (message) => h("p", { class: "notice" }, message));
  const flux = slot("section", { class: "card", id: "spectrum" }, (spectrum, card) => [
    h("h2", null, "Protons by energy", h("small", null, "with 68 % Poisson intervals")),
    spectrum.window_mev && spectrumChart(spectrum, innerWidth(card)),
    h(
      "dl",
      { class: "figures" },
      figure(
        "Mean",
        mev(spectrum.mean_mev),
        spectrum.mean_incident_mev && `${mev(spectrum.mean_incident_mev)} before the absorber`,
      ),
      figure("Median", mev(spectrum.median_mev)),
      figure("Detectable", spectrum.window_mev?.map((edge) => number(edge, 2)).join(" to ") ?? "nothing", "MeV"),
      figure("Area examined", spectrum.area.toPrecision(3), spectrum.area_unit),
    ),
    spectrum.notes.map((note) => h("p", { class: "notice" }, note)),
    h(
      "div",
      { class: "buttons" },
      "Download",
      ["spectrum.csv", "energies.csv"].map((name) =>
        h("a", { href: `/api/spectrum/${name}?${query()}`, download: true }, name),
      ),
    ),
  ]);
  const looks = slot("section", { class: "card" }, (spectrum, card) => [
    h("h2", null, `All ${number(spectrum.pits)} pits`),
    looksChart(spectrum, innerWidth(card)),
    h(
      "p",
      { class: "quiet" },
      "Discs have an energy, rings do not. Grey: the calibration's protons, ±2 SD. Other ions lie outside it.",
    ),
    h(
      "dl",
      { class: "figures" },
      Object.entries(FATES).map(([fate, name]) => figure(name, number(spectrum[fate]))),
    ),
  ]);

  return {
    title: `Spectrum of ${id}`,
    pollMs: 1500,
    element: h(
      "div",
      { class: "stack" },
      h("div", { class: "heading" }, h("h1", null, "Spectrum of ", h("a", { href: chipLink(id) }, id)), controls),
      refusal,
      h("div", { class: "columns" }, h("div", null, flux), h("div", null, looks)),
    ),
    async load() {
      const [{ chips }, { calibrations }] = await Promise.all([get("/api/chips"), get("/api/calibrations")]);
      const blanks = chips
        .filter((chip) => chip.role === "blank" && chip.id !== id)
        .map((chip) => chip.id)
        .sort();
      if (!calibrations.length) return { refused: "There is no calibration yet. Freeze one under Physics." };
      chosen.calibration ||= calibrations[0];
      const outcome = await get(`/api/spectrum?${query()}`).then(
        (spectrum) => ({ spectrum }),
        (error) => (error instanceof Refusal ? { refused: error.message } : Promise.reject(error)),
      );
      return { choices: { calibrations, blanks }, ...outcome };
    },
    show({ choices, spectrum, refused }) {
      controls.show(choices);
      refusal.show(refused);
      flux.show(spectrum);
      looks.show(spectrum);
    },
  };
}
