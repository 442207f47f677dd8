// One chip: its result, its bursts and its frames.
import { change, get } from "../api.js";
import { h, showForm, slot } from "../dom.js";
import { burstName, chipLink, chipUrl, count, fileName, number } from "../format.js";
import { innerWidth, sharpness } from "../parts/charts.js";
import { chipPicker } from "../parts/chip-picker.js";
import { combineChips } from "../parts/conflicts.js";
import { describe, editDetails } from "../parts/details.js";
import { exportControl } from "../parts/files.js";
import { ANSWER_TAGS, answerOverwrite, questionCard } from "../parts/overwrite.js";
import { details, result } from "../parts/result.js";
import { SIGNS, sign, strip, verdictCounts } from "../parts/verdicts.js";

const GALLERY_PAGE = 48;

/** Resolves to the choice, as the picker gives it, or to null if cancelled. */
async function askForChip(question, confirm, except, options) {
  const picker = await chipPicker(`${question} No file is touched.`, except, options);
  return (await showForm(picker, confirm)) ? picker.chosen() : null;
}

/** Go on to the chip that took this one's frames, unless the person has gone elsewhere while that was being done. */
async function follow(combining, target) {
  const address = location.hash;
  if ((await combining) && location.hash === address) location.hash = chipLink(target);
}

function burstButtons(burst, isOnly) {
  const url = `/api/bursts/${burst.id}`;
  async function move() {
    const question = `Move ${burstName(burst.name)} to which chip?`;
    const target = await askForChip(question, "Move", burst.chip, { mayBeNew: true });
    if (!target) return;
    const moving = combineChips(`${url}/move`, target, burst.chip, target.chip);
    if (isOnly) await follow(moving, target.chip);
  }
  const toggleExclusion = () => change(`${url}/exclude`, { excluded: !burst.excluded });
  const button = (name, text, onclick) => h("button", { onclick, "data-key": `${name} ${burst.id}` }, text);
  return h(
    "div",
    { class: "buttons" },
    button("exclude", burst.excluded ? "Include" : "Exclude", toggleExclusion),
    button("move", "Move to another chip", move),
    burst.answer && button("answer", "Change the answer", () => answerOverwrite(burst.id, burst.chip)),
    burst.doubts.some((doubt) => doubt.kind.startsWith("etch")) &&
      button("etch", "It was not etched again", () => change(`${url}/same-etch`)),
  );
}

function burstTags(burst) {
  const tags = [
    burst.excluded && "excluded",
    ANSWER_TAGS[burst.answer],
    burst.restorable > 0 && burst.answer !== "mistake" && `${count(burst.restorable, "frame")} overwritten`,
    burst.doubts.some((doubt) => doubt.kind !== "etch_unclear") && "kept apart",
  ];
  return tags.filter(Boolean).map((text) => h("span", { class: "tag" }, text));
}

function burstSections({ bursts, best }, card) {
  const shown = bursts.filter((burst) => burst.frames.length > 0).length;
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
        burst.frames.length > 0 &&
          h(
            "small",
            null,
            `${burst.counts.good} good of ${burst.frames.length} (${number((100 * burst.counts.good) / (burst.frames.length || 1))} %)`,
          ),
        burst.id === best && shown > 1 && h("span", { class: "tag" }, "best focused"),
        burstTags(burst),
      ),
      burst.frames.length > 0 && [strip(burst.frames), verdictCounts(burst.counts)],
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
    const into = (await askForChip(`Merge ${id} into which chip?`, "Merge", id, { mayBeNew: false }))?.chip;
    if (into) await follow(combineChips(chipUrl(id, "/merge"), { into }, id, into), into);
  }
  const asked = slot("div", { class: "stack" }, (questions) => questions.map(questionCard));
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
      asked,
      h("div", { class: "columns" }, h("div", { class: "stack" }, summary, gallery), h("div", null, bursts)),
    ),
    load: async () => (await Promise.all([get(chipUrl(id)), exporter.refresh()]))[0],
    show({ bursts: all, best_focused_burst: best, questions, ...chip }) {
      current = chip;
      asked.show(questions);
      summary.show({ ...chip, warnings: chip.warnings.filter((warning) => warning.kind !== "overwritten") });
      bursts.show({ bursts: all, best });
      frames = all.flatMap((burst) => burst.frames);
      showGallery();
    },
  };
}
