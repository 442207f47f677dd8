// A series' calibration as it grows, the frozen calibrations, and the way to each shot's spectrum.
import { change, get } from "../api.js";
import { choice, h, showForm, slot } from "../dom.js";
import { chipLink, number } from "../format.js";
import { choose, chosen, withoutChoices } from "../parts/address.js";
import { innerWidth } from "../parts/charts.js";
import { exportControl, uploadButton } from "../parts/files.js";
import { calibrationChart } from "../parts/physics-charts.js";

const COLUMNS = [["Chip"], ["MeV"], ["Radius (px)"], ["Residual (px)", "wide"], ["Error if left out"]];
const POLARITIES = [
  ["", "white and black"],
  ["white", "white"],
  ["black", "black"],
];

const seriesOf = (chip) => chip.series || ".";
const percent = (share) => `${number(Math.round(1000 * share) / 10 + 0, 1)} %`;
const button = (text, onclick, attributes) => h("button", { onclick, ...attributes }, text);
const quiet = (...content) => h("p", { class: "quiet" }, content);

function pointRow(point) {
  const radius = `${number(point.radius_px, 2)} ± ${number(point.radius_error_px, 2)}`;
  const residual = point.residual_px == null ? "–" : number(Math.round(point.residual_px * 100) / 100 + 0, 2);
  return h(
    "tr",
    null,
    h("th", { scope: "row" }, h("a", { href: chipLink(point.chip) }, point.chip.split("/").pop())),
    h("td", null, number(point.energy_mev, 3)),
    h("td", null, radius, point.error_assumed && "*"),
    h("td", { class: "wide" }, residual),
    h("td", null, point.left_out_error_mev == null ? "–" : percent(point.left_out_error_mev / point.energy_mev)),
  );
}

function drawPoints({ points, left_out_chips: leftOut }) {
  const headings = COLUMNS.map(([name, kind]) => h("th", { scope: "col", class: kind }, name));
  const why = ([chip, reason]) => quiet(h("a", { href: chipLink(chip) }, chip), ` is left out: ${reason}.`);
  return [
    points.length > 0 &&
      h("table", null, h("thead", null, h("tr", null, headings)), h("tbody", null, points.map(pointRow))),
    points.some((point) => point.error_assumed) && quiet("* Under five fields: the error is assumed, not measured."),
    Object.entries(leftOut).map(why),
  ];
}

function suspectNotice([chip, why]) {
  const exclusion = { excluded_because: "it does not fit the other chips" };
  const leaveOut = () => change(`/api/chip/details?id=${encodeURIComponent(chip)}`, exclusion);
  const confirm = () => choose({ confirm: [...chosen().getAll("confirm"), chip] });
  return [
    h(
      "p",
      { class: "notice bad" },
      h("a", { href: chipLink(chip) }, chip),
      ` does not belong: ${why} Check its energy.`,
    ),
    h("div", { class: "buttons" }, button("Leave it out", leaveOut), button("Its energy is right: keep it", confirm)),
  ];
}

function drawCurve(calibration, width) {
  const pits = calibration.polarity === "all" ? "white and black" : calibration.polarity;
  const focus = calibration.imaging.focus_corrected[0] ? "corrected" : "not corrected";
  const range = (branch) => `${number(branch.min_mev, 2)} to ${number(branch.max_mev, 2)} MeV`;
  return [
    h("h2", null, calibration.name || "Calibration so far", h("small", null, `${pits} pits, ${focus} for focus`)),
    calibration.points.length > 0 && [
      calibrationChart(calibration, width),
      quiet("Bars show the standard error and the absorber's tolerance. The grey band is the curve's own error."),
    ],
    calibration.branches.map((branch) => h("p", null, `The ${branch.direction} branch: ${range(branch)}`)),
    calibration.left_out_rms != null &&
      h("p", null, `Energy error of a chip left out of the fit: ${percent(calibration.left_out_rms)} RMS`),
    calibration.confirmed.map((chip) => quiet(`${chip} is confirmed, and kept in whatever its residual.`)),
  ];
}

function drawDraft(draft, card) {
  function freeze() {
    const name = h("input", { name: "name", required: true, autocomplete: "off" });
    const settings = { series: draft.series || ".", polarity: draft.polarity, confirm: draft.confirmed };
    const save = () => change("/api/calibrations", { ...settings, name: name.value }, `Frozen as ${name.value}.`);
    showForm(h("label", null, "Freeze this calibration under the name", name), "Freeze", save);
  }
  const suspects = Object.entries(draft.suspects);
  const ending = draft.refusal
    ? h("p", { class: "notice" }, draft.refusal)
    : [
        draft.notes.map((note) => quiet(note)),
        h("div", { class: "buttons" }, button("Freeze", freeze, { class: "primary" })),
      ];
  return [drawCurve(draft, innerWidth(card)), suspects.length ? suspects.map(suspectNotice) : ending];
}

function drawFrozen({ calibration, retired }, card) {
  const query = new URLSearchParams({ name: calibration.name });
  const link = (kind) => {
    const url = kind === "json" ? "/api/calibration" : `/api/calibration/calibration.${kind}`;
    return h("a", { href: `${url}?${query}`, download: true }, `calibration.${kind}`);
  };
  const retire = () => change("/api/calibrations/retire", { name: calibration.name, retired: !retired });
  return [
    drawCurve(calibration, innerWidth(card)),
    calibration.notes.map((note) => quiet(note)),
    h("div", { class: "buttons" }, "Download", ["json", "csv", "png", "pdf"].map(link)),
    h(
      "div",
      { class: "buttons" },
      button(retired ? "Bring back" : "Retire", retire),
      button("Show the series so far", () => choose({ frozen: "" })),
    ),
  ];
}

function addFromFile() {
  const file = h("input", { type: "file", accept: ".json", required: true });
  const name = h("input", { name: "name", autocomplete: "off", placeholder: "its own" });
  const url = () => `/api/calibrations/import?${new URLSearchParams({ name: name.value })}`;
  const fields = [h("label", null, "Calibration file", file), h("label", null, "Name", name)];
  showForm(fields, "Add", () => change(url(), file.files[0], "The calibration is added."));
}

function drawLists({ calibrations, retired, shots, series }) {
  const spectrumLink = (id) => h("a", { href: `#/spectrum/${encodeURIComponent(id)}` }, id);
  const frozenLink = (frozen) =>
    h("a", { href: `#/physics/${encodeURIComponent(series)}?${new URLSearchParams({ frozen })}` }, frozen);
  return [
    h("h2", null, "Spectra"),
    shots.length
      ? h("div", { class: "buttons" }, shots.map(spectrumLink))
      : quiet("No chip has the role of shot. Any chip's page leads to its spectrum."),
    h("h2", null, "Frozen calibrations", !calibrations.length && h("small", null, "none yet")),
    h("div", { class: "buttons" }, calibrations.map(frozenLink), button("Add from a file", addFromFile)),
    retired.length > 0 && h("div", { class: "buttons quiet" }, "Retired:", retired.map(frozenLink)),
  ];
}

export function physicsView(argument) {
  let series = withoutChoices(argument);
  let exporter;

  const showSeries = (name) => {
    location.hash = `#/physics/${encodeURIComponent(name)}`;
  };
  const controls = slot("div", { class: "buttons" }, ({ names, polarity }) => [
    choice(
      "Series",
      names.map((name) => [name, name === "." ? "No series" : name]),
      series,
      showSeries,
    ),
    choice("Pits", POLARITIES, polarity, (value) => choose({ polarity: value, frozen: "" })),
    exporter.element,
  ]);
  const curve = slot("section", { class: "card", id: "curve" }, (shown, card) =>
    shown.calibration.name ? drawFrozen(shown, card) : drawDraft(shown.calibration, card),
  );
  const points = slot("section", { class: "card points" }, drawPoints);
  const lists = slot("section", { class: "card" }, drawLists);
  const importTable = [
    ...uploadButton("Import chip table", ".csv,.tsv,.txt,.xlsx", "/api/chips/import"),
    h("a", { href: "/api/chips/template.xlsx", download: true }, "Template"),
  ];

  function loadCalibration() {
    const choices = chosen();
    if (choices.has("frozen")) return get(`/api/calibration?${new URLSearchParams({ name: choices.get("frozen") })}`);
    return series ? get(`/api/series?${new URLSearchParams([["name", series], ...choices])}`) : null;
  }

  return {
    title: "Physics",
    pollMs: 900,
    element: h(
      "div",
      { class: "stack" },
      h("div", { class: "heading" }, h("h1", null, "Physics"), controls, h("div", { class: "buttons" }, importTable)),
      h("div", { class: "columns" }, h("div", { class: "stack" }, curve, lists), points),
    ),
    async load() {
      const [{ chips }, names] = await Promise.all([get("/api/chips"), get("/api/calibrations")]);
      if (!curve.isConnected) return { chips, names };
      if (!series && chips.length) {
        series = seriesOf(chips.find((chip) => chip.energy_mev) ?? chips[0]);
        history.replaceState(null, "", `#/physics/${encodeURIComponent(series)}`);
      }
      if (series) exporter ??= exportControl(series);
      const [calibration] = await Promise.all([loadCalibration(), exporter?.refresh()]);
      return { chips, names, calibration };
    },
    show({ chips, names, calibration }) {
      const shots = chips.filter((chip) => chip.role === "shot").map((chip) => chip.id);
      const polarity = chosen().get("polarity") ?? "";
      controls.show(exporter && { names: [...new Set(chips.map(seriesOf))].sort(), polarity });
      curve.show(calibration && { calibration, retired: names.retired.includes(calibration.name) });
      points.show(calibration);
      lists.show({ ...names, shots: shots.sort(), series });
    },
  };
}
