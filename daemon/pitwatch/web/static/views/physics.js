// A series' calibration as it grows, the frozen calibrations, and the way to each shot's spectrum.
import { change, get } from "../api.js";
import { ask, choice, h, slot } from "../dom.js";
import { chipLink, number } from "../format.js";
import { innerWidth } from "../parts/charts.js";
import { exportControl, uploadButton } from "../parts/files.js";
import { calibrationChart } from "../parts/physics-charts.js";

const seriesOf = (chip) => chip.series || ".";
const percent = (share) => `${number(100 * share, 1)} %`;

const pointRow = (point) =>
  h(
    "tr",
    null,
    h("th", { scope: "row" }, h("a", { href: chipLink(point.chip) }, point.chip.split("/").pop())),
    h("td", null, number(point.energy_mev, 3)),
    h(
      "td",
      null,
      `${number(point.radius_px, 2)} ± ${number(point.radius_error_px, 2)}${point.error_assumed ? "*" : ""}`,
    ),
    h(
      "td",
      { class: "wide" },
      point.residual_px == null ? "–" : number(Math.round(point.residual_px * 100) / 100 + 0, 2),
    ),
    h("td", null, point.left_out_error_mev == null ? "–" : percent(point.left_out_error_mev / point.energy_mev)),
  );

const pointsCard = ({ points, left_out_chips: leftOut }) => [
  points.length > 0 &&
    h(
      "table",
      null,
      h(
        "thead",
        null,
        h(
          "tr",
          null,
          [["Chip"], ["MeV"], ["Radius (px)"], ["Residual", "wide"], ["Error if left out"]].map(([name, kind]) =>
            h("th", { scope: "col", class: kind }, name),
          ),
        ),
      ),
      h("tbody", null, points.map(pointRow)),
    ),
  points.some((point) => point.error_assumed) &&
    h("p", { class: "quiet" }, "* Under five fields: the error is assumed, not measured."),
  Object.entries(leftOut).map(([chip, why]) =>
    h("p", { class: "quiet" }, h("a", { href: chipLink(chip) }, chip), ` is left out: ${why}.`),
  ),
];

export function physicsView(chosen) {
  let series = chosen;
  let polarity = "";
  let exporter;

  async function freeze() {
    const name = await ask("Freeze this calibration under the name", "Freeze");
    if (name) await change("/api/calibrations", { series, name, polarity: polarity || null }, `Frozen as ${name}.`);
  }
  const controls = slot("div", { class: "buttons" }, (all) => [
    choice(
      "Series",
      all.map((name) => [name, name === "." ? "No series" : name]),
      series,
      (name) => {
        location.hash = `#/physics/${encodeURIComponent(name)}`;
      },
    ),
    choice(
      "Pits",
      [
        ["", "as most chips"],
        ["white", "white"],
        ["black", "black"],
      ],
      polarity,
      (value) => {
        polarity = value;
      },
    ),
    exporter.element,
  ]);
  const curve = slot("section", { class: "card", id: "curve" }, (draft, card) => [
    h("h2", null, "Calibration so far", h("small", null, `${draft.polarity} pits`)),
    draft.points.length > 0 && [
      calibrationChart(draft, innerWidth(card)),
      h(
        "p",
        { class: "quiet" },
        "Bars: standard error, and the absorber's tolerance. Grey: the focus systematic, shared by all chips.",
      ),
    ],
    draft.branches.map((branch) =>
      h("p", null, `The ${branch.direction} branch: ${number(branch.min_mev, 2)} to ${number(branch.max_mev, 2)} MeV`),
    ),
    draft.left_out_rms != null &&
      h("p", null, `Energy error of a chip left out of the fit: ${percent(draft.left_out_rms)} RMS`),
    draft.refusal
      ? h("p", { class: "notice" }, draft.refusal)
      : [
          draft.notes.map((note) => h("p", { class: "notice" }, note)),
          h("div", { class: "buttons" }, h("button", { class: "primary", onclick: freeze }, "Freeze")),
        ],
  ]);
  const points = slot("section", { class: "card points" }, pointsCard);
  const frozen = slot("section", { class: "card" }, ({ names, shots }) => [
    h("h2", null, "Spectra"),
    shots.length
      ? h(
          "div",
          { class: "buttons" },
          shots.map((id) => h("a", { href: `#/spectrum/${encodeURIComponent(id)}` }, id)),
        )
      : h("p", { class: "quiet" }, "No chip has the role of shot. Any chip's page leads to its spectrum."),
    h(
      "h2",
      null,
      "Frozen calibrations",
      h("small", null, names.length ? "download one to move it to another PC" : "none yet"),
    ),
    h(
      "div",
      { class: "buttons" },
      names.map((name) => h("a", { href: `/api/calibration?name=${encodeURIComponent(name)}`, download: true }, name)),
      uploadButton("Add from a file", ".json", "/api/calibrations/import", "The calibration is added."),
    ),
  ]);

  return {
    title: "Physics",
    pollMs: 900,
    element: h(
      "div",
      { class: "stack" },
      h(
        "div",
        { class: "heading" },
        h("h1", null, "Physics"),
        controls,
        h("div", { class: "buttons" }, uploadButton("Import chip table", ".csv,.tsv,.txt,.xlsx", "/api/chips/import")),
      ),
      h("div", { class: "columns" }, h("div", { class: "stack" }, curve, frozen), points),
    ),
    async load() {
      const [{ chips }, { calibrations }] = await Promise.all([get("/api/chips"), get("/api/calibrations")]);
      if (!chips.length) return { chips, calibrations };
      series ||= seriesOf(chips.find((chip) => chip.energy_mev) ?? chips[0]);
      exporter ??= exportControl(series);
      const query = new URLSearchParams({ name: series, ...(polarity && { polarity }) });
      const [draft] = await Promise.all([get(`/api/series?${query}`), exporter.refresh()]);
      return { chips, calibrations, draft };
    },
    show({ chips, calibrations, draft }) {
      controls.show(draft && [...new Set(chips.map(seriesOf))].sort());
      curve.show(draft);
      points.show(draft);
      frozen.show({
        names: calibrations,
        shots: chips
          .filter((chip) => chip.role === "shot")
          .map((chip) => chip.id)
          .sort(),
      });
    },
  };
}
