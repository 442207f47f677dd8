// Which way to turn the focus, and how far, large enough to read from the eyepiece.
import { h, slot, svg } from "../dom.js";
import { count, number } from "../format.js";

const ARROWS = { forward: "→", back: "←", clockwise: "↻", anticlockwise: "↺", up: "↑", down: "↓" };
const IN_FOCUS_DEPTHS = 0.4;
const SCALE_REACH = 2; // times the usable range

const turn = (way, steps) => `${ARROWS[way]} ${number(Math.abs(steps), 1)} steps ${way}`;

const reading = (kind, label, headline, note) =>
  h("div", { class: `reading ${kind}` }, h("span", null, label), h("b", null, headline), h("span", null, note));

function latest({ curve, recent_steps: recent, way_to_focus: way, too_far_to_tell: tooFar }) {
  if (tooFar) return reading("off", "Latest frames", "Blurred", "Too far from focus to tell which way, or moving.");
  if (!recent.length) return null;
  const steps = recent.at(-1);
  if (Math.abs(steps) < IN_FOCUS_DEPTHS * curve.depth_steps) return reading("sharp", "Latest frame", "✓ In focus", "");
  const [low, high] = curve.usable_steps;
  const kind = low <= steps && steps <= high ? "near" : "off";
  return reading(kind, "Latest frame: turn", turn(way, steps), "to reach best focus");
}

/** The latest frames as dots on a line, with the usable range marked. The newest is the largest. */
function scale({ curve, recent_steps: recent }) {
  const [low, high] = curve.usable_steps;
  const reach = SCALE_REACH * Math.max(-low, high);
  const percent = (steps) => 50 + (47 * Math.max(-reach, Math.min(reach, steps))) / reach;
  const dot = (steps, index) =>
    svg("circle", { cx: `${percent(steps)}%`, cy: 14, r: index === recent.length - 1 ? 11 : 4 });
  return svg(
    "svg",
    { class: "focus-scale", role: "img", "aria-label": "The defocus of the latest frames" },
    svg("rect", { class: "track", y: 6, width: "100%", height: 16, rx: 8 }),
    svg("rect", {
      class: "usable",
      x: `${percent(low)}%`,
      y: 6,
      width: `${percent(high) - percent(low)}%`,
      height: 16,
    }),
    svg("line", { x1: "50%", x2: "50%", y2: 28 }),
    recent.map(dot),
  );
}

function draw(aid) {
  if (!aid.curve) return [];
  if (!aid.next_burst) return [latest(aid), aid.recent_steps.length > 0 && scale(aid)];
  const { way, change_steps: steps, new_frames: frames } = aid.next_burst;
  const note = `which should bring in ${count(frames, "new frame")}`;
  return reading("near", "For the next burst: turn", turn(way, steps), note);
}

export const focusAid = () => slot("section", { class: "card", id: "focus-aid" }, draw);
