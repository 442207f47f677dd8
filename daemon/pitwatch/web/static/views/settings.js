// The settings that an operator changes. Each applies as soon as it is saved.
import { change, get } from "../api.js";
import { h, showForm, slot } from "../dom.js";
import { destinationsCard } from "../parts/destinations.js";
import { folderChooser } from "../parts/folder.js";

// The keys are those of ON_THE_PAGE in settings_api.py.
const NUMBERS = {
  "optics.um_per_px": {
    label: "Scale (µm per pixel)",
    help: "Measure it with a stage micrometer. It applies to new bursts. Without it, results are in pixels.",
  },
  "histogram.bin_px": { label: "Histogram bin width (pixels)", help: "It applies to every chip." },
  "enough.pits": { label: "Pits that are enough", help: "A chip needs no more bursts once it has this many pits…" },
  "enough.frames": { label: "Frames that are enough", help: "…from this many distinct frames." },
  "burst.min_good_frames": { label: "Good frames that a burst needs", help: "A burst with fewer raises an alert." },
};

const overruled = (origin) => `This is set by ${origin}, which wins over this page.`;

/** The form is built once, so that polling cannot disturb the typing. Only what was edited is sent. */
function numbersCard() {
  const edited = new Set();
  const fields = Object.entries(NUMBERS).map(([key, { label, help }]) => {
    const input = h("input", {
      name: key,
      inputmode: "decimal",
      autocomplete: "off",
      pattern: String.raw`\s*(\d+[.,]?\d*|[.,]\d+)?\s*`,
      title: "A number, without its unit",
      oninput: () => edited.add(key),
    });
    const note = h("small", null, help);
    return { key, help, input, note, element: h("label", { class: "setting" }, h("span", null, label), input, note) };
  });
  const typedIn = (input) => input.value.trim().replace(",", ".") || null;
  async function save(event) {
    event.preventDefault();
    const sent = fields.filter(({ key }) => edited.has(key)).map(({ key, input }) => [key, typedIn(input)]);
    if (await change("/api/settings", Object.fromEntries(sent), "Saved, and in use.")) edited.clear();
  }
  const card = h(
    "form",
    { class: "card", id: "numbers", onsubmit: save },
    h("h2", null, "Measuring", h("small", null, "An empty box restores the default.")),
    fields.map((field) => field.element),
    h("div", null, h("button", { class: "primary" }, "Save")),
  );
  card.show = ({ values, fixed_by: fixedBy }) => {
    for (const { key, help, input, note } of fields) {
      if (!edited.has(key) && input.value !== String(values[key] ?? "")) input.value = values[key] ?? "";
      input.disabled = key in fixedBy;
      note.textContent = key in fixedBy ? overruled(fixedBy[key]) : help;
    }
  };
  return card;
}

function folderCard(startChoosing) {
  const card = h("div");
  const choose = (settings) => card.replaceChildren(folderChooser(settings, () => card.replaceChildren(summary)));
  const summary = slot("section", { class: "card", id: "folder" }, (settings) => {
    const origin = settings.fixed_by["capture.dir"];
    const text = origin ? "Check the grouping" : "Check the grouping or change the folder";
    return [
      h("h2", null, "Capture folder"),
      h("p", null, settings.values["capture.dir"]),
      origin && h("p", { class: "quiet" }, overruled(origin)),
      h("div", null, h("button", { onclick: () => choose(settings) }, text)),
    ];
  });
  card.show = (settings) => {
    summary.show(settings);
    if (card.children.length) return;
    if (startChoosing) choose(settings);
    else card.append(summary);
  };
  return card;
}

function stop() {
  const warning = h("p", null, "Stop Pitwatch? Frames saved meanwhile are read when it is started again.");
  showForm(warning, "Stop", () => change("/api/stop", {}, "Pitwatch has stopped."));
}

/** `#/settings/grouping` opens at the grouping. */
export function settingsView(part) {
  // Each card has show(settings, status).
  const cards = [folderCard(part === "grouping"), numbersCard(), destinationsCard(overruled)];
  const setup = h(
    "section",
    { class: "card" },
    h("h2", null, h("a", { href: "#/setup" }, "Set up this microscope")),
    h("p", { class: "quiet" }, "Learn its focus, measure its scale, and check the model's verdicts."),
  );
  const stopButton = h("div", null, h("button", { onclick: stop }, "Stop Pitwatch"));
  return {
    title: "Settings",
    element: h("div", { class: "stack narrow" }, h("h1", null, "Settings"), setup, cards, stopButton),
    pollMs: 2000,
    load: () => get("/api/settings"),
    show(settings, status) {
      for (const card of cards) card.show(settings, status);
    },
  };
}
