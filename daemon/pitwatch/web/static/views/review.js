// The queue of frames most worth a person's look. A verdict moves on to the next; an undo comes back.
import { get } from "../api.js";
import { h, slot } from "../dom.js";
import { agreementText } from "../parts/agreement.js";
import { inspector, keyButton } from "../parts/inspector.js";
import { retraining } from "../parts/retraining.js";

export function reviewView() {
  let queue = [];
  let agreement;
  const reviewedBy = new Map(); // edit id to queue entry
  const skipped = new Set();

  function advance(change) {
    change();
    frame.forget(); // a quick second key must not land on the frame just judged
    dispatchEvent(new CustomEvent("changed", { detail: {} }));
  }
  const frame = inspector((_, edit) => advance(() => reviewedBy.set(edit.id, queue.shift())));
  const skip = () => queue.length && advance(() => skipped.add(queue.shift().id));
  const comeBack = ({ detail: edit }) =>
    reviewedBy.has(edit.id) && advance(() => queue.unshift(reviewedBy.get(edit.id)));
  addEventListener("undone", comeBack);

  const note = slot("p", { class: "quiet" }, ({ agreement, entry }) => [
    agreementText(agreement),
    entry && (entry.sampled ? " This one was drawn at random." : " This one is among the least certain."),
  ]);
  const advice = retraining();
  const nothing = h("p", { class: "placeholder", hidden: true }, "There is nothing to review.");
  return {
    title: "Review",
    element: h(
      "div",
      { class: "stack" },
      h("div", { class: "heading" }, h("div", null, h("h1", null, "Review"), note), keyButton("s", "Skip", skip)),
      advice,
      nothing,
      frame.element,
    ),
    async load() {
      agreement = await get("/api/agreement");
      if (!queue.length) {
        const { frames } = await get("/api/review");
        if (frames.every((entry) => skipped.has(entry.id))) skipped.clear();
        if (!queue.length) queue = frames.filter((entry) => !skipped.has(entry.id));
      }
      return queue.length ? get(`/api/frames/${queue[0].id}`) : null;
    },
    show(data, status) {
      note.show({ agreement, entry: queue[0] });
      advice.show(status.retraining_advice);
      [nothing.hidden, frame.element.hidden] = [Boolean(data), !data];
      if (data) frame.show(data);
    },
    onKey: (key) => (key === "s" ? skip() : frame.onKey(key)),
    close: () => removeEventListener("undone", comeBack),
  };
}
