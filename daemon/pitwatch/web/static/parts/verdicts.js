// Verdicts, always shown by a sign or a word as well as a colour.
import { h } from "../dom.js";
import { fileName, number } from "../format.js";

export const SIGNS = {
  good: "✓",
  blurred: "≈",
  empty: "○",
  mark: "#",
  dark: "◐",
  crowded: "∷",
  unexplained: "?",
  unreadable: "!",
};

export const sign = (verdict) => h("span", { class: `sign ${verdict}`, "aria-hidden": "true" }, SIGNS[verdict]);

export const verdictCounts = (counts) =>
  h(
    "ul",
    { class: "counts" },
    Object.keys(SIGNS)
      .filter((verdict) => counts[verdict] || verdict === "good")
      .map((verdict) => h("li", null, sign(verdict), h("b", null, number(counts[verdict])), ` ${verdict}`)),
  );

const MOST_IN_STRIP = 300;

/**
 * The last of `total` frames. Only good ones are stops for the Tab key; the arrow keys reach the rest from any frame's
 * page.
 */
export function strip(frames, total = frames.length) {
  const shown = frames.slice(-MOST_IN_STRIP);
  function cell(frame, index) {
    const name = frame.path ? fileName(frame) : `Frame ${total - shown.length + index + 1}`;
    const attributes = {
      class: `sign ${frame.verdict}`,
      href: `#/frame/${frame.id}`,
      title: `${name}: ${frame.verdict}`,
      "aria-label": `${name}: ${frame.verdict}`,
      tabindex: frame.verdict === "good" || !index ? null : -1,
    };
    return h("a", attributes, SIGNS[frame.verdict]);
  }
  return [
    total > shown.length && h("p", { class: "quiet" }, `The last ${shown.length} frames:`),
    h("div", { class: "strip" }, shown.map(cell)),
  ];
}
