// Changes that Pitwatch may want to ask about first: it lists what differs, and the person chooses.
import { change, post, Refusal } from "../api.js";
import { h, showForm } from "../dom.js";

const IMPORT_CHOICES = {
  wait: "The table is for chips that have yet to be photographed. Leave these as they are.",
  keep: "Keep the present values, and import the rest.",
  replace: "Replace them with the table's.",
};

/** One of several sentences, as radio buttons. `options` maps values to sentences. */
export function radios(name, options) {
  const radio = ([value, sentence]) =>
    h("label", { class: "option" }, h("input", { type: "radio", name, value, required: true }), sentence);
  const group = h("div", { class: "options", role: "radiogroup" }, Object.entries(options).map(radio));
  group.chosen = () => group.querySelector("input:checked")?.value;
  return group;
}

function differenceTable(differences, [current, proposed]) {
  const cell = (value) => h("td", null, value === null ? "empty" : String(value));
  const row = (each) =>
    h("tr", null, h("th", { scope: "row" }, `${each.chip}: ${each.label}`), cell(each.current), cell(each.proposed));
  const heading = ["Detail", current, proposed].map((name) => h("th", { scope: "col" }, name));
  const table = h("table", null, h("thead", null, h("tr", null, heading)), h("tbody", null, differences.map(row)));
  return h("div", { class: "differences" }, table);
}

/** Send a change. If that needs a choice, ask for one and send it again with `resend`. */
async function postAsking(url, body, { title, columns, sentences, resend }) {
  try {
    return await post(url, body);
  } catch (error) {
    const { choices, differences, detail } = error.answer ?? {};
    if (!choices) throw error;
    const offered = Object.entries(sentences).filter(([choice]) => choices.includes(choice));
    const options = radios("choice", Object.fromEntries(offered));
    const explanation = differences.length ? differenceTable(differences, columns) : h("p", null, detail);
    if (!(await showForm([h("h2", null, title), explanation, options], "Go on"))) {
      throw new Refusal("Nothing was changed.");
    }
    return resend(options.chosen());
  }
}

/** Merge a chip into another, or move its last burst there. */
export function combineChips(url, body, source, target) {
  const asking = {
    title: "Their details differ",
    columns: [target, source],
    sentences: { target: `Keep the details of ${target}.`, source: `Keep the details of ${source}.` },
    resend: (keep) => post(url, { ...body, keep }),
  };
  return change(url, body, null, () => postAsking(url, body, asking));
}

/** Send a file. A table of chips may first show what it would change. */
export function upload(url, file, done) {
  const asking = {
    title: "The table differs from what is entered",
    columns: ["Now", "In the table"],
    sentences: IMPORT_CHOICES,
    resend: (choice) => post(`${url}?choice=${choice}`, file),
  };
  return change(url, file, done, () => postAsking(url, file, asking));
}
