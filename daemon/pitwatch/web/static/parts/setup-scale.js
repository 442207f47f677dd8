// Setting the scale: by two clicks on a stage micrometer, or from what a file states.
import { change, get } from "../api.js";
import { h, slot, svg } from "../dom.js";
import { number } from "../format.js";
import { framePicker } from "./frame-picker.js";

const CLICK_ERROR_PX = 1.5; // on the screen
const WORST_ERROR = 0.01;
const MAYBE_THOUSANDS = /^[1-9][.,]\d{3}$/;

const spoken = (scale) => `${Number(scale.toPrecision(4))} µm per pixel`;
const save = (scale) =>
  change("/api/settings", { "optics.um_per_px": scale }, `New bursts will have ${spoken(scale)}.`);

/** The frame, on which two clicks mark a line. `onMeasure` is given its length in pixels and relative error, or null. */
function ruler(frame, onMeasure) {
  let ends = [];
  const marks = svg("g");
  const box = { x: -0.5, y: -0.5, width: frame.width, height: frame.height };
  function mark(event) {
    const toFrame = picture.getScreenCTM().inverse();
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(toFrame);
    ends = ends.length === 1 ? [...ends, point] : [point];
    const [first, second] = ends;
    marks.replaceChildren(...ends.map(({ x, y }) => svg("circle", { cx: x, cy: y, r: 6 * toFrame.a })));
    if (!second) return onMeasure(null);
    marks.append(svg("line", { x1: first.x, y1: first.y, x2: second.x, y2: second.y }));
    const length = Math.hypot(second.x - first.x, second.y - first.y);
    onMeasure({ length, error: (CLICK_ERROR_PX * toFrame.a) / length });
  }
  const picture = svg(
    "svg",
    { class: "picture ruler", viewBox: Object.values(box).join(" "), onclick: mark },
    svg("image", { ...box, href: `${frame.image}&size=full` }),
    marks,
  );
  return picture;
}

function micrometer(frame) {
  let line = null;
  const distance = h("input", { inputmode: "decimal", autocomplete: "off", oninput: update });
  const outcome = h("span", { "aria-live": "polite" });
  const scale = () => line && Number(distance.value.replace(",", ".")) / line.length;
  const use = h("button", { class: "primary", onclick: useScale }, "Use this scale");
  async function useScale() {
    const setAside = await change(`/api/setup/micrometer/${frame.id}`, {}, "This frame counts for no chip.");
    if (setAside) save(Number(scale().toPrecision(5)));
  }
  function update() {
    const tooShort = line?.error > WORST_ERROR;
    const ambiguous = MAYBE_THOUSANDS.test(distance.value.trim());
    use.disabled = tooShort || ambiguous || !(scale() > 0);
    if (tooShort) outcome.textContent = "Click marks that are further apart.";
    else if (ambiguous) outcome.textContent = "Write thousands without a separator, as in 1000.";
    else outcome.textContent = use.disabled ? "" : `${spoken(scale())}, ± ${number(100 * line.error, 1)} %`;
  }
  function measure(measured) {
    line = measured;
    update();
  }
  update();
  return [
    h("p", null, "If this is the micrometer, click the same side of two marks that are far apart, straight across."),
    ruler(frame, measure),
    h("div", { class: "buttons" }, h("label", null, "Their distance in µm ", distance), use, outcome),
  ];
}

const stated = (scale) =>
  h(
    "div",
    { class: "buttons notice" },
    `This file states ${spoken(scale)}. That is right only if the camera's program knew the objective.`,
    h("button", { onclick: () => save(scale) }, "Use the file's scale"),
  );

export function scaleCard() {
  let pickedId;
  const status = slot("p", null, ({ scale, fixedBy }) => [
    scale ? `✓ New bursts have ${spoken(scale)}.` : "There is no scale, so results are in pixels.",
    fixedBy && ` It is set by ${fixedBy}, which wins over this page.`,
  ]);
  const work = h("div", { class: "stack" });
  async function onPick([picked]) {
    pickedId = picked?.id;
    work.replaceChildren();
    if (!picked) return;
    const address = `/api/frames/${picked.id}`;
    const [frame, file] = await Promise.all([get(address), get(`${address}/scale`).catch(() => ({}))]);
    if (frame.id !== pickedId) return;
    work.replaceChildren(...(file.um_per_px ? [stated(file.um_per_px)] : []), ...micrometer(frame));
  }
  const picker = framePicker("The frame is in", { range: false, onPick });
  const help = "Save a frame of a stage micrometer, and click it here. Any other frame may state its own scale.";
  const form = h("div", { class: "stack" }, h("p", { class: "quiet" }, help), picker, work);
  const card = h("section", { class: "card", id: "setup-scale" }, h("h2", null, "2. Scale"), status, form);
  card.show = ({ um_per_px: scale, scale_fixed_by: fixedBy, bursts }) => {
    status.show({ scale, fixedBy });
    form.hidden = Boolean(fixedBy);
    picker.show(bursts);
  };
  return card;
}
