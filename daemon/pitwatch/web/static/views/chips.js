// Every series and chip.
import { get } from "../api.js";
import { h, slot } from "../dom.js";
import { chipLink, count, moment, number, sum } from "../format.js";
import { describe } from "../parts/details.js";

/** Without accents, case, separators and leading zeros, so that "chip 7" finds Chip_07. */
const plain = (text) =>
  text
    .normalize("NFD")
    .replace(/\p{Mark}/gu, "")
    .replace(/(?<!\d)0+(?=\d)/g, "")
    .replace(/[\s_-]/g, "")
    .toLowerCase();
const byName = (a, b) => a.id.localeCompare(b.id, "en", { numeric: true });
const px = (value, digits) => (value == null ? "not known" : number(value, digits));

const row = (chip) =>
  h(
    "tr",
    null,
    h(
      "th",
      { scope: "row" },
      h("a", { href: chipLink(chip.id) }, chip.series ? chip.id.slice(chip.series.length + 1) : chip.id),
      chip.warnings.length > 0 && h("small", { class: "flag" }, count(chip.warnings.length, "warning")),
    ),
    h("td", { class: "wide" }, `${number(chip.frames.good)} of ${number(sum(chip.frames))}`),
    h("td", null, number(chip.pits)),
    h("td", null, px(chip.mean_radius_px, 2)),
    h("td", { class: "wide" }, px(chip.sem_radius_px, 3)),
    h("td", { class: "wide" }, px(chip.sd_radius_px, 2)),
    h("td", null, chip.enough.reached ? "✓ yes" : "no"),
    h("td", { class: "wide" }, moment(chip.last_frame_at)),
  );

const COLUMNS = [
  ["Chip"],
  ["Good frames", "wide"],
  ["Pits"],
  ["Mean (px)"],
  ["Standard error", "wide"],
  ["SD", "wide"],
  ["Enough"],
  ["Last frame", "wide"],
];

export function chipsView() {
  let all = [];
  const list = slot("div", { class: "stack" }, (chips) => {
    if (!chips.length)
      return h("p", { class: "placeholder" }, all.length ? "No chip matches." : "There are no chips yet.");
    return [...new Set(chips.map((chip) => chip.series))].map((series) =>
      h(
        "section",
        { class: "card" },
        h("h2", null, series || "No series"),
        h(
          "table",
          null,
          h(
            "thead",
            null,
            h(
              "tr",
              null,
              COLUMNS.map(([name, kind]) => h("th", { scope: "col", class: kind }, name)),
            ),
          ),
          h(
            "tbody",
            null,
            chips
              .filter((chip) => chip.series === series)
              .sort(byName)
              .map(row),
          ),
        ),
      ),
    );
  });
  const progress = slot("p", { class: "notice" }, (left) => left > 0 && `Still summing up ${count(left, "chip")}.`);
  const waiting = slot("section", { class: "card", id: "awaited" }, (chips) => [
    h("h2", null, "Not photographed yet", h("small", null, "Each gets its details when its first frame arrives.")),
    chips.sort(byName).map((chip) => h("p", null, h("b", null, chip.id), ` · ${describe(chip)}`)),
  ]);
  const filter = () => list.show(all.filter((chip) => plain(chip.id).includes(plain(search.value.trim()))));
  const search = h("input", {
    type: "search",
    placeholder: "Search series and chips",
    "aria-label": "Search",
    oninput: filter,
  });
  return {
    title: "Chips",
    element: h(
      "div",
      { class: "stack" },
      h("div", { class: "heading" }, h("h1", null, "Chips"), search),
      progress,
      list,
      waiting,
    ),
    load: () => get("/api/chips?wait=false"),
    show({ chips, summing, awaited }) {
      progress.show(summing.length);
      waiting.show(awaited.length ? awaited : null);
      all = chips;
      filter();
    },
  };
}
