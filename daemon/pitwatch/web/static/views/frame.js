// One frame. The arrow keys go through its burst.
import { get } from "../api.js";
import { h, slot } from "../dom.js";
import { fileName } from "../format.js";
import { inspector } from "../parts/inspector.js";

export function frameView(id) {
  const frame = inspector();
  let neighbours = {};
  const heading = slot("div", { class: "heading" }, ({ name, previous, next }) => [
    h("h1", null, name),
    h(
      "div",
      { class: "buttons" },
      previous && h("a", { href: `#/frame/${previous}` }, "← Previous"),
      next && h("a", { href: `#/frame/${next}` }, "Next →"),
    ),
  ]);
  return {
    title: "Frame",
    element: h("div", { class: "stack" }, heading, frame.element),
    load: () => get(`/api/frames/${encodeURIComponent(id)}`),
    show(data) {
      neighbours = { ArrowLeft: data.previous, ArrowRight: data.next };
      heading.show({ name: fileName(data), previous: data.previous, next: data.next });
      frame.show(data);
    },
    onKey(key) {
      const panning = document.activeElement.matches(".zoomed");
      if (neighbours[key] && !panning) location.hash = `#/frame/${neighbours[key]}`;
      else frame.onKey(key);
    },
  };
}
