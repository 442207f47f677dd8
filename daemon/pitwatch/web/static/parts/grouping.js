// How a folder's files are grouped into chips and bursts, and correcting that by pointing at parts of one path.
import { choice, h, slot } from "../dom.js";
import { count, number } from "../format.js";

const MOST_BURSTS_NAMED = 4;

function burstList(bursts) {
  if (!bursts.length) return "separated by pauses";
  return bursts.slice(0, MOST_BURSTS_NAMED).join(", ") + (bursts.length > MOST_BURSTS_NAMED ? ", …" : "");
}

const row = (tag, cells) =>
  h(
    "tr",
    null,
    cells.map((text) => h(tag, null, text)),
  );

export function groupingPreview({ files, whole, chip_count: chipCount, chips, doubt, puts_aside: earlier }) {
  const found = files
    ? `${count(files, "image file")} in ${count(chipCount, "chip")}.`
    : "No images have been found in it. Give each chip a folder of its own when you photograph.";
  const rows = chips.map((chip) => row("td", [chip.chip, burstList(chip.bursts), number(chip.files)]));
  const table = h("table", null, h("thead", null, row("th", ["Chip", "Bursts", "Files"])), h("tbody", null, rows));
  return [
    h("p", null, found, !whole && " The folder is large, so this is only a part of it."),
    doubt && h("p", { class: "notice" }, `This looks wrong. ${doubt}`),
    files > 0 && h("div", { class: "grouping", tabindex: 0 }, table),
    earlier &&
      h("p", { class: "notice" }, `The results from ${earlier} will be put aside. Choose it again to get them back.`),
  ];
}

/** `regroup` is given the parts pointed at, or nothing for the usual rules. */
export function partPicker({ chips, doubt }, regroup) {
  if (!chips.length) return "";
  let sample = chips[0];
  let roles = {}; // "chip" or "burst", by the part's position

  const positions = (role) =>
    Object.keys(roles)
      .filter((at) => roles[at] === role)
      .map(Number);

  function update() {
    parts.show({ words: sample.sample_parts, roles });
    const pointed = { sample: sample.sample, chip: positions("chip"), burst: positions("burst") };
    regroup(Object.keys(roles).length ? pointed : {});
  }
  function point(role, at) {
    if (roles[at] === role) delete roles[at];
    else roles[at] = role;
    update();
  }
  function startOver(path = sample.sample) {
    sample = chips.find((chip) => chip.sample === path);
    roles = {};
    update();
  }
  const partButton = (role) => (word, at) =>
    h(
      "button",
      { "aria-pressed": String(roles[at] === role), "data-key": `${role} ${at}`, onclick: () => point(role, at) },
      word,
    );
  const question = (text, role, words) =>
    h("fieldset", { class: "buttons" }, h("legend", null, text), words.map(partButton(role)));
  const parts = slot("div", { class: "stack" }, ({ words }) => [
    question("Which part names the chip?", "chip", words),
    question("Which part names the burst? Choose none if pauses separate them.", "burst", words),
  ]);
  parts.show({ words: sample.sample_parts, roles });

  const samples = chips.map((chip) => [chip.sample, chip.sample]);
  const reset = h("button", { onclick: () => startOver() }, "Use the usual rules");
  return h(
    "details",
    { open: Boolean(doubt) },
    h("summary", null, "Correct the grouping"),
    h(
      "div",
      { class: "stack" },
      choice("Sample file", samples, sample.sample, startOver),
      parts,
      h("div", null, reset),
    ),
  );
}
