// Learning the focus curve from a stack that was saved into the capture folder.
import { change } from "../api.js";
import { choice, h, showForm, slot } from "../dom.js";
import { count, number } from "../format.js";
import { framePicker } from "./frame-picker.js";

const WAYS = ["clockwise", "anticlockwise", "up", "down"].map((way) => [way, way]);
const LEAST_FRAMES = 3;

const signed = (value) => `${value > 0 ? "+" : ""}${number(value, 1)}`;
const percent = (share) => (share == null ? "–" : `${signed(100 * share)} %`);

function drop() {
  const warning = h("p", null, "Stop correcting radii for focus? Frames that are already read keep their radii.");
  showForm(warning, "Stop correcting", () =>
    change("/api/settings/model", { model: null }, "Radii are no longer corrected."),
  );
}

function state({ curve, fixedBy }) {
  const [low, high] = curve?.usable_steps ?? [];
  return [
    h(
      "p",
      null,
      curve
        ? `✓ Radii are corrected for focus, in frames from ${signed(low)} to ${signed(high)} steps.`
        : "Radii are not corrected for focus. A stack removes that error, makes more frames usable, and lets Now " +
            "show which way to turn.",
    ),
    fixedBy && h("p", { class: "notice" }, `The model is set by ${fixedBy}, so learn the curve with pitwatch focus.`),
    curve && !fixedBy && h("div", null, h("button", { onclick: drop }, "Stop correcting")),
  ];
}

function lesson({ findings, checks }) {
  const headings = ["Frame", "Defocus", "Pits found", "Radius as seen", "Corrected", "Left out of the fit"];
  const row = (check) => {
    const shares = [check.shift, check.error, check.left_out_error].map(percent);
    const cells = [signed(check.steps), `${number(100 * check.found_share)} %`, ...shares];
    return h(
      "tr",
      null,
      h("th", null, check.name),
      cells.map((cell) => h("td", null, cell)),
    );
  };
  const head = h(
    "tr",
    null,
    headings.map((heading) => h("th", null, heading)),
  );
  return [
    findings.map((finding) => h("p", null, finding)),
    h("table", null, h("thead", null, head), h("tbody", null, checks.map(row))),
    h("p", { class: "quiet" }, "The curve applies to new frames. Earlier ones are redone by pitwatch reanalyse."),
  ];
}

export function focusCard() {
  let stack = [];
  let turned = "forward";
  const status = slot("div", { class: "stack" }, state);
  const result = slot("div", { class: "stack", id: "lesson" }, lesson);
  const add = h("input", { type: "checkbox" });
  const addLabel = h("label", null, add, " Add it to the curve in use, for pits of another depth");
  const learn = h("button", { class: "primary", disabled: true, onclick: learnCurve }, "Learn the curve");
  const picker = framePicker("The stack is in", { range: true, onPick });

  function onPick(frames) {
    stack = frames;
    learn.disabled = stack.length < LEAST_FRAMES;
    learn.textContent = learn.disabled ? "Learn the curve" : `Learn the curve from ${count(stack.length, "frame")}`;
  }
  async function learnCurve() {
    [learn.disabled, learn.textContent] = [true, "Learning…"];
    const body = { frames: stack.map((frame) => frame.id), turned, add: add.checked && !addLabel.hidden };
    const learnt = await change("/api/setup/focus", body, "The curve is learnt.");
    const done = "The curve is in use, and its frames count for no chip.";
    if (learnt) await change("/api/settings/model", { model: learnt.model }, done);
    result.show(learnt);
    if (learnt) picker.clear();
    else onPick(stack);
  }
  const chooseWay = (way) => {
    turned = way;
  };
  const form = h(
    "div",
    { class: "stack" },
    h(
      "p",
      { class: "quiet" },
      "Find a field with 30 or more pits. Without moving the stage, save 11 to 21 frames while turning the focus in " +
        "equal steps, from very blurred, through sharp, to very blurred. Then click the first and the last of them.",
    ),
    picker,
    choice("I turned the focus", [["forward", "(not said)"], ...WAYS], turned, chooseWay),
    addLabel,
    h("div", null, learn),
  );
  const card = h("section", { class: "card", id: "setup-focus" }, h("h2", null, "1. Focus"), status, result, form);
  card.show = ({ curve, model_fixed_by: fixedBy, bursts }) => {
    status.show({ curve, fixedBy });
    [form.hidden, addLabel.hidden] = [Boolean(fixedBy), !curve];
    picker.show(bursts);
  };
  return card;
}
