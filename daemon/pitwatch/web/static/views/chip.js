// One chip: its result, its bursts and its frames.
import { change, get } from "../api.js";
import { ask, h, slot } from "../dom.js";
import { burstName, chipLink, chipUrl, count, fileName, number } from "../format.js";
import { innerWidth, sharpness } from "../parts/charts.js";
import { describe, editDetails } from "../parts/details.js";
import { exportControl } from "../parts/files.js";
import { details, result } from "../parts/result.js";
import { SIGNS, sign, strip, verdictCounts } from "../parts/verdicts.js";

const GALLERY_PAGE = 48;

async function askForChip(question, confirm, except) {
  const { chips } = await get("/api/chips");
  return ask(question, confirm, { choices: chips.map((chip) => chip.id).filter((id) => id !== except) });
}

function burstButtons(burst, isOnly) {
  const url = `/api/bursts/${burst.id}`;
  async function move() {
    const chip = await askForChip(
      `Move ${burstName(burst.name)} to which chip? No file is touched.`,
      "Move",
      burst.chip,
    );
    if (chip && (await change(`${url}/move`, { chip })) && isOnly) location.hash = "#/chips";
  }
  const button = (name, text, onclick) => h("button", { onclick, "data-key": `${name} ${burst.id}` }, text);
  return h(
    "div",
    { class: "buttons" },
    button("exclude", burst.excluded ? "Include" : "Exclude", () =>
      change(`${url}/exclude`, { excluded: !burst.excluded }),
    ),
    button("move", "Move to another chip", move),
    burst.restorable > 0 &&
      button("restore", `Restore ${count(burst.restorable, "replaced frame")}`, () => change(`${url}/restore`)),
  );
}

function burstSections({ bursts, best }, card) {
  const widest = Math.max(
    8,
    ...bursts.map((burst) => burst.frames.reduce((most, frame) => Math.max(most, frame.edge_width_px), 0)),
  );
  return bursts.map((burst) =>
    h(
      "section",
      { class: `burst${burst.excluded ? " excluded" : ""}` },
      h(
        "h2",
        null,
        burstName(burst.name),
        h(
          "small",
          null,
          `${burst.counts.good} good of ${burst.frames.length} (${number((100 * burst.counts.good) / (burst.frames.length || 1))} %)`,
        ),
        burst.id === best && bursts.length > 1 && h("span", { class: "tag" }, "best focused"),
        burst.excluded && h("span", { class: "tag" }, "excluded"),
      ),
      strip(burst.frames),
      verdictCounts(burst.counts),
      burst.frames.some((frame) => frame.edge_width_px) && sharpness(burst.frames, widest, innerWidth(card)),
      burstButtons(burst, bursts.length === 1),
    ),
  );
}

const thumbnail = (frame) =>
  h(
    "a",
    { href: `#/frame/${frame.id}` },
    frame.image
      ? h("img", { src: `${frame.image}&size=thumbnail`, alt: "", loading: "lazy" })
      : h("span", { class: "no-image" }, "no picture"),
    h("span", null, sign(frame.verdict), `${frame.burst} · ${fileName(frame)}`),
  );

export function chipView(id) {
  let frames = [];
  let [filter, shown] = ["good", GALLERY_PAGE];

  async function merge() {
    const into = await askForChip(`Merge ${id} into which chip? No file is touched.`, "Merge", id);
    if (into && (await change(chipUrl(id, "/merge"), { into }))) location.hash = chipLink(into);
  }
  const summary = slot("section", { class: "card", id: "result" }, (chip, card) => [
    h("p", { class: "quiet" }, describe(chip)),
    result(chip, innerWidth(card)),
    chip.pits > 0 || chip.density ? details(chip) : null,
    h(
      "div",
      { class: "buttons" },
      "Download",
      ["pits.csv", "frames.csv", "summary.json"].map((name) =>
        h("a", { href: chipUrl(id, `/${name}`), download: true }, name),
      ),
    ),
  ]);
  const bursts = slot("div", { class: "card" }, burstSections);

  function showGallery(newFilter = filter, newShown = shown) {
    [filter, shown] = [newFilter, newShown];
    const matching = frames.filter((frame) => filter === "all" || frame.verdict === filter);
    const verdicts = Object.keys(SIGNS).filter(
      (verdict) => verdict === filter || frames.some((frame) => frame.verdict === verdict),
    );
    gallery.show({ verdicts, filter, page: matching.slice(0, shown), more: matching.length > shown });
  }
  const gallery = slot("section", { class: "card" }, ({ verdicts, page, more }) => [
    h("h2", null, "Frames"),
    h(
      "div",
      { class: "buttons", role: "group", "aria-label": "Filter by verdict" },
      [...verdicts, "all"].map((verdict) =>
        h(
          "button",
          { "aria-pressed": String(verdict === filter), onclick: () => showGallery(verdict, GALLERY_PAGE) },
          verdict,
        ),
      ),
    ),
    page.length
      ? h("div", { class: "gallery" }, page.map(thumbnail))
      : h("p", { class: "placeholder" }, `No frame is ${filter}.`),
    more && h("button", { onclick: () => showGallery(filter, shown + GALLERY_PAGE) }, "Show more"),
  ]);

  let current;
  const exporter = exportControl(id);
  return {
    title: id,
    element: h(
      "div",
      { class: "stack" },
      h(
        "div",
        { class: "heading" },
        h("h1", null, id),
        h(
          "div",
          { class: "buttons" },
          exporter.element,
          h("a", { href: `#/spectrum/${encodeURIComponent(id)}` }, "Spectrum"),
          h("button", { onclick: () => editDetails(current) }, "Edit details"),
          h("button", { onclick: merge }, "Merge into another chip"),
        ),
      ),
      h("div", { class: "columns" }, h("div", { class: "stack" }, summary, gallery), h("div", null, bursts)),
    ),
    load: async () => (await Promise.all([get(chipUrl(id)), exporter.refresh()]))[0],
    show({ bursts: all, best_focused_burst: best, ...chip }) {
      current = chip;
      summary.show(chip);
      bursts.show({ bursts: all, best });
      frames = all.flatMap((burst) => burst.frames);
      showGallery();
    },
  };
}
