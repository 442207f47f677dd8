// Each pit's contrast against its radius, with four cuts that can be dragged, or moved with the arrow keys.
import { svg } from "../dom.js";
import { plot } from "./charts.js";
import { ribbon } from "./physics-charts.js";

const FATE_LOOKS = { measured: "bar", ambiguous: "either", heavier_ion: "dark", uncalibrated_appearance: "dark" };
const KEY_STEPS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };
const CUTS = [
  { name: "min_radius_px", label: "Smallest radius", axis: "x", end: 0, step: 0.1, opposite: "max_radius_px" },
  { name: "max_radius_px", label: "Largest radius", axis: "x", end: 1, step: 0.1, opposite: "min_radius_px" },
  { name: "min_contrast", label: "Least contrast", axis: "y", end: 0, step: 0.005, opposite: "max_contrast" },
  { name: "max_contrast", label: "Most contrast", axis: "y", end: 1, step: 0.005, opposite: "min_contrast" },
];
export const CUT_NAMES = CUTS.map((cut) => cut.name);

/** `onCut` gets the cut that was moved. One that is moved to the plot's edge is taken away. */
export function cutsChart({ looks, contrast_band: band, choices }, width, onCut) {
  const largest = Math.max(choices.max_radius_px ?? 0, ...[...looks, ...band].map(([radius]) => radius));
  const ranges = { x: [0, Math.ceil(largest * 1.05)], y: [0, 1] };
  const titles = { xTitle: "Radius (px)", yTitle: "Contrast", description: "Each pit's contrast against its radius" };
  const { chart, ...scales } = plot({ width, height: 320, top: 28, xs: ranges.x, ys: ranges.y, ...titles });
  const { x, y } = scales;
  const cuts = Object.fromEntries(CUTS.map((cut) => [cut.name, choices[cut.name] ?? ranges[cut.axis][cut.end]]));
  const dots = looks.map(([radius, contrast, fate]) =>
    svg("circle", { class: FATE_LOOKS[fate] ?? "soft", cx: x(radius), cy: y(contrast), r: 2 }),
  );

  function greyOut() {
    for (const [index, [radius, contrast]] of looks.entries()) {
      const inRadius = radius >= cuts.min_radius_px && radius <= cuts.max_radius_px;
      const inContrast = contrast >= cuts.min_contrast && contrast <= cuts.max_contrast;
      dots[index].classList.toggle("cut-away", !inRadius || !inContrast);
    }
  }

  function slider({ name, label, axis, end, step, opposite }) {
    const range = ranges[axis];
    const across = axis === "x" ? { y1: y(0), y2: y(1) } : { x1: x(0), x2: x(ranges.x[1]) };
    const about = { role: "slider", tabindex: 0, "aria-label": label, "data-key": name };
    const lines = [svg("line", { class: "grip", ...across }), svg("line", across)];
    const handle = svg("g", { class: `cut ${axis}`, ...about, "aria-valuemax": range[1] }, lines);

    function moveTo(value) {
      const [least, most] = end ? [cuts[opposite] + step, range[1]] : [range[0], cuts[opposite] - step];
      cuts[name] = +Math.min(Math.max(Math.round(value / step) * step, least), most).toFixed(3);
      const at = scales[axis](cuts[name]);
      handle.setAttribute("transform", axis === "x" ? `translate(${at} 0)` : `translate(0 ${at})`);
      handle.setAttribute("aria-valuenow", cuts[name]);
      greyOut();
    }
    function follow(event) {
      if (!handle.hasPointerCapture(event.pointerId)) return;
      const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse());
      moveTo((point[axis] - scales[axis](0)) / (scales[axis](1) - scales[axis](0)));
    }
    function nudge(event) {
      if (!KEY_STEPS[event.key]) return;
      event.preventDefault();
      moveTo(cuts[name] + KEY_STEPS[event.key] * step * 5);
    }
    const letGo = () => onCut({ [name]: cuts[name] === range[end] ? "" : cuts[name] });
    handle.addEventListener("pointerdown", (event) => handle.setPointerCapture(event.pointerId));
    handle.addEventListener("pointermove", follow);
    handle.addEventListener("pointerup", letGo);
    handle.addEventListener("keydown", nudge);
    handle.addEventListener("keyup", (event) => KEY_STEPS[event.key] && letGo());
    moveTo(cuts[name]);
    return handle;
  }

  chart.setAttribute("role", "group");
  chart.append(...dots, ribbon(band, x, y), ...CUTS.map(slider));
  return chart;
}
