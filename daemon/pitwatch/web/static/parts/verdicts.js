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

/** Only good frames are stops for the Tab key; the arrow keys reach the rest from any frame's page. */
export function strip(frames) {
  const cell = (frame, index) =>
    h(
      "a",
      {
        class: `sign ${frame.verdict}`,
        href: `#/frame/${frame.id}`,
        title: `${fileName(frame)}: ${frame.verdict}`,
        "aria-label": `${fileName(frame)}: ${frame.verdict}`,
        tabindex: frame.verdict === "good" || !index ? null : -1,
      },
      SIGNS[frame.verdict],
    );
  return [
    frames.length > MOST_IN_STRIP && h("p", { class: "quiet" }, `The last ${MOST_IN_STRIP} frames:`),
    h("div", { class: "strip" }, frames.slice(-MOST_IN_STRIP).map(cell)),
  ];
}
