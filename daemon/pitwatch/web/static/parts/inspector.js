// One frame at full size, with its verdict and the keys that change it. The frame and review views both use it.
import { change } from "../api.js";
import { h, slot } from "../dom.js";
import { burstName, chipLink, count, fileName, number } from "../format.js";
import { describePit, legend, picture } from "./picture.js";
import { actionOn, markAt, markPit, pitAt } from "./pit-marking.js";
import { sign } from "./verdicts.js";

const CLASS_KEYS = { b: "blurred", e: "empty", m: "mark", d: "dark", c: "crowded" };

export const keyButton = (key, text, action, attributes = {}) =>
  h("button", { onclick: action, "data-key": key, ...attributes }, text, h("kbd", null, key.toUpperCase()));

function histogramNote(frame) {
  if (frame.why_left_out) return `It is not in the histogram. ${frame.why_left_out}`;
  const sharper = frame.sharper_views.map((view) => [
    " ",
    h("a", { href: `#/frame/${view.id}` }, `${view.burst}/${fileName(view)}`),
  ]);
  return [
    `${number(frame.pits_in_histogram)} of its ${count(frame.pits.length, "pit")} are in the histogram.`,
    sharper.length > 0 && [" Replaced by a sharper view:", sharper],
  ];
}

export function inspector(onReviewed = () => {}) {
  let frame;
  let busy = false;
  let chosenPit = null; // its id

  async function review(verdict) {
    if (!frame || busy || frame.machine_verdict === "unreadable") return;
    busy = true;
    const reviewed = frame;
    const answer = await change(`/api/frames/${reviewed.id}/review`, { verdict });
    busy = false;
    if (answer) onReviewed(reviewed, answer.edit);
  }

  const stage = slot("div", { class: "stage", tabindex: 0, onclick: (event) => onClick(event) }, (data) =>
    picture(data, "full"),
  );

  function onClick(event) {
    if (!frame) return;
    const pit = !stage.classList.contains("bare") && pitAt(frame, event);
    if (stage.classList.contains("marking")) markAt(frame, event);
    else if (pit) choosePit(pit.id);
    else zoom(event);
  }

  function choosePit(id) {
    chosenPit = id;
    pitNote.show([...frame.pits, ...frame.left_out].find((pit) => pit.id === id));
  }

  const pitNote = slot("div", { class: "card" }, (pit) => {
    const [kind, text] = actionOn(pit);
    return [
      `${describePit(pit)}.`,
      h("button", { onclick: () => markPit(frame.id, kind, pit), "data-key": "pit" }, text),
    ];
  });

  function toggleMarking() {
    const marking = stage.classList.toggle("marking");
    markingButton.ariaPressed = String(marking);
    markingHint.hidden = !marking;
  }

  function zoom(event) {
    const drawing = stage.querySelector("svg");
    if (!drawing) return;
    const before = drawing.getBoundingClientRect();
    const across = event ? (event.clientX - before.left) / before.width : 0.5;
    const down = event ? (event.clientY - before.top) / before.height : 0.5;
    stage.style.setProperty("--full-width", `${Math.max(frame.width, 2 * before.width)}px`);
    const zoomed = stage.classList.toggle("zoomed");
    const after = drawing.getBoundingClientRect();
    stage.scrollTo(across * after.width - stage.clientWidth / 2, down * after.height - stage.clientHeight / 2);
    zoomButton.ariaPressed = String(zoomed);
  }

  const keys = {
    a: () => review("good"),
    r: () => review(frame?.machine_verdict === "good" ? "blurred" : frame?.machine_verdict),
    k: () => review(frame?.verdict),
    p: toggleMarking,
    z: () => zoom(),
    o: () => {
      overlayButton.ariaPressed = String(!stage.classList.toggle("bare"));
    },
    ...Object.fromEntries(Object.entries(CLASS_KEYS).map(([key, verdict]) => [key, () => review(verdict)])),
  };
  const zoomButton = keyButton("z", "Zoom", keys.z, { "aria-pressed": "false" });
  const overlayButton = keyButton("o", "Overlay", keys.o, { "aria-pressed": "true" });

  const panel = slot("section", { class: "card" }, (data) => [
    h(
      "h2",
      { class: "verdict" },
      sign(data.verdict),
      data.verdict,
      h("small", null, data.reviewed ? "by review" : `confidence ${Math.floor(data.confidence * 100)} %`),
    ),
    h("p", null, data.reviewed && `The machine said ${data.machine_verdict}: `, data.reason),
    h("p", null, histogramNote(data)),
    h("ul", { class: "legend" }, legend(data)),
    data.machine_verdict !== "unreadable" && [
      h(
        "div",
        { class: "buttons" },
        keyButton("k", `Keep as ${data.verdict}`, keys.k, { class: "primary" }),
        data.verdict === "good" ? keyButton("r", "Reject", keys.r) : keyButton("a", "Accept as good", keys.a),
      ),
      h("p", { class: "quiet" }, "Or it is:"),
      h(
        "div",
        { class: "buttons" },
        Object.entries(CLASS_KEYS).map(([key, verdict]) => keyButton(key, verdict, keys[key])),
      ),
    ],
    h(
      "p",
      { class: "quiet" },
      h("a", { href: chipLink(data.chip) }, data.chip),
      ` · ${burstName(data.burst)} · ${fileName(data)}`,
      data.width > 0 && ` · ${data.width}×${data.height} px`,
      data.edge_width_px && ` · edges ${number(data.edge_width_px, 1)} px wide`,
    ),
    data.other_files.length > 0 && h("p", { class: "quiet" }, `Also saved as ${data.other_files.join(", ")}.`),
  ]);

  const markingButton = keyButton("p", "Correct pits", keys.p, { "aria-pressed": "false" });
  const markingHint = h(
    "span",
    { class: "quiet", hidden: true },
    "Click a pit to remove it, a doubtful one to accept it, or a missed one to add it.",
  );
  const controls = h("div", { class: "buttons" }, zoomButton, overlayButton, markingButton, markingHint);
  return {
    element: h(
      "div",
      { class: "inspector" },
      h("section", { class: "card" }, stage, controls),
      h("div", { class: "stack" }, pitNote, panel),
    ),
    show(data) {
      frame = data;
      const { width, height, image, path, pits, left_out: leftOut, added } = data;
      stage.show({ width, height, image, path, pits, left_out: leftOut, added });
      choosePit(chosenPit);
      panel.show(data);
    },
    forget() {
      frame = null;
    },
    onKey: (key) => Object.hasOwn(keys, key) && keys[key](),
  };
}
