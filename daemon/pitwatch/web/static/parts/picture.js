// A frame's picture with its pits drawn over it.
import { h, svg } from "../dom.js";
import { number } from "../format.js";

const RETRY_MS = 3000;

/** Each fate of a pit: the class of its outline, and the reason in words. */
export const FATES = {
  counted: ["pit", "counted"],
  repeated: ["repeat", "counted in a sharper view"],
  frame_left_out: ["repeat", "its frame is not in the histogram"],
  doubtful: ["doubtful", "doubtful"],
  removed: ["removed", "removed by a person"],
  cut: ["left-out", "cut by the border"],
  out_of_focus: ["left-out", "out of focus"],
  camera_dust: ["left-out", "dust on the camera"],
  outside_cuts: ["left-out", "outside the cuts"],
};

export const describePit = (pit) => `Radius ${number(pit.radius, 2)} px: ${FATES[pit.fate][1]}`;

function outline(pit) {
  const shape = { cx: pit.x, cy: pit.y, rx: pit.semi_major, ry: pit.semi_minor };
  const transform = `rotate(${pit.angle_deg} ${pit.x} ${pit.y})`;
  const attributes = { class: FATES[pit.fate][0], transform };
  return svg("ellipse", { ...shape, ...attributes }, svg("title", null, describePit(pit)));
}

const addedOutline = ({ x, y, radius }) => svg("ellipse", { class: "added", cx: x, cy: y, rx: radius, ry: radius });

export function picture(frame, size) {
  if (!frame.width) return h("p", { class: "placeholder" }, "There is no picture to show.");
  const box = { x: -0.5, y: -0.5, width: frame.width, height: frame.height };
  const absent = h(
    "p",
    { class: "notice", hidden: Boolean(frame.image) },
    `The file ${frame.image ? "cannot be read just now" : "is no longer there"}. Its results are kept.`,
  );
  let tries = 0;
  function tryAgainLater({ target: image }) {
    absent.hidden = false;
    const tryAgain = () =>
      image.isConnected && image.setAttribute("href", `${frame.image}&size=${size}&try=${++tries}`);
    setTimeout(tryAgain, RETRY_MS);
  }
  return [
    absent,
    svg(
      "svg",
      { class: "picture", viewBox: Object.values(box).join(" "), role: "img", "aria-label": frame.path },
      frame.image &&
        svg("image", {
          ...box,
          href: `${frame.image}&size=${size}`,
          onerror: tryAgainLater,
          onload: () => {
            absent.hidden = true;
          },
        }),
      svg("g", { class: "overlay" }, [...frame.left_out, ...frame.pits].map(outline), frame.added.map(addedOutline)),
    ),
  ];
}

/** How many of a frame's pits have each fate, beside a sample of its outline. */
export function legend(frame) {
  const pits = [...frame.pits, ...frame.left_out];
  const entries = Object.entries(FATES).map(([fate, look]) => [
    pits.filter((pit) => pit.fate === fate).length,
    ...look,
  ]);
  entries.push([frame.added.length, "added", "added by a person, to teach the finder"]);
  const sample = (kind) =>
    svg("svg", { class: "sample", viewBox: "-9 -9 18 18" }, svg("ellipse", { class: kind, rx: 6, ry: 6 }));
  const item = ([total, kind, words]) => h("li", null, sample(kind), h("b", null, number(total)), words);
  return entries.filter(([total]) => total).map(item);
}
