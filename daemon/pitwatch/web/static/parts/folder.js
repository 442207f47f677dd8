// Choosing the capture folder: browse to it, see how its files would be grouped, and save both.
import { change, post, Refusal } from "../api.js";
import { h, slot } from "../dom.js";
import { groupingPreview, partPicker } from "./grouping.js";

/** `settings` is the answer of /api/settings. With a folder already chosen, it starts at that one's grouping. */
export function folderChooser({ values, fixed_by: fixedBy }, onSaved) {
  const step = h("div", { class: "stack" });
  const failure = h("p", { class: "notice bad", role: "alert" });
  let latestQuestion = 0;

  /** Resolves to null if it was refused, or overtaken by a later question. */
  async function ask(url, body) {
    const question = ++latestQuestion;
    const answer = await post(url, body).catch((error) => error);
    if (question !== latestQuestion) return null;
    const failed = answer instanceof Error;
    failure.textContent = !failed ? "" : answer instanceof Refusal ? answer.message : "Pitwatch does not answer.";
    return failed ? null : answer;
  }

  function browse(start) {
    const path = h("input", { id: "folder-path", autocomplete: "off", spellcheck: "false", required: true });
    const go = (text, target, attributes) =>
      h("button", { type: "button", onclick: () => open(target), ...attributes }, text);
    const listing = slot("div", { class: "stack" }, ({ parent, folders, starting_points: points }) => [
      h(
        "div",
        { class: "buttons" },
        go("↑ Up", parent, { disabled: !parent }),
        points.map((point) => go(point, point)),
      ),
      h(
        "div",
        { class: "folders" },
        Object.entries(folders).map(([name, target]) => go(name, target)),
        !Object.keys(folders).length && h("p", { class: "quiet" }, "There are no folders inside this one."),
      ),
    ]);
    async function open(target) {
      const typed = path.value;
      const answer = await ask("/api/settings/folders", { path: target });
      if (!answer) return;
      if (path.value === typed) path.value = answer.path;
      listing.show(answer);
    }
    function submit(event) {
      event.preventDefault();
      checkGrouping(path.value);
    }
    step.replaceChildren(
      h(
        "form",
        { class: "stack", onsubmit: submit },
        h("h2", null, "Where does the camera save its frames?"),
        h("label", { for: path.id }, "Open the folder that holds all your chips, or paste its path."),
        h("div", { class: "entry" }, path, h("button", { class: "primary" }, "Use this folder")),
        failure,
        listing,
      ),
    );
    open(start);
  }

  async function checkGrouping(dir) {
    const usual = { pattern: dir === values["capture.dir"] ? values["capture.pattern"] : null };
    let grouping = await ask("/api/settings/grouping", { dir, ...usual });
    if (!grouping) {
      if (!step.children.length && !fixedBy["capture.dir"]) browse(null);
      return;
    }
    const preview = slot("div", { class: "stack" }, groupingPreview);
    const watch = h("button", { class: "primary", onclick: save }, "Watch this folder");
    async function regroup(choice) {
      watch.disabled = true;
      const answer = await ask("/api/settings/grouping", { dir, ...choice });
      if (!answer) return;
      grouping = answer;
      preview.show(grouping);
      watch.disabled = false;
    }
    async function save() {
      const wanted = { "capture.dir": dir, "capture.pattern": grouping.pattern };
      const changes = Object.fromEntries(Object.entries(wanted).filter(([key]) => !fixedBy[key]));
      [watch.disabled, watch.textContent] = [true, "Starting…"];
      if (await change("/api/settings", changes, "Pitwatch is watching the folder.")) onSaved();
      [watch.disabled, watch.textContent] = [false, "Watch this folder"];
    }
    const another = h("button", { onclick: () => browse(dir) }, "Choose another folder");
    const picker = fixedBy["capture.pattern"]
      ? h("p", { class: "quiet" }, `The grouping is set by ${fixedBy["capture.pattern"]}.`)
      : partPicker(grouping, regroup);
    preview.show(grouping);
    step.replaceChildren(
      h("h2", null, "Are these your chips?", h("small", null, dir)),
      preview,
      picker,
      failure,
      h("div", { class: "buttons" }, watch, !fixedBy["capture.dir"] && another),
    );
  }

  if (values["capture.dir"]) checkGrouping(values["capture.dir"]);
  else browse(null);
  return h("section", { class: "card", id: "chooser" }, step, failure);
}
