// Choosing frames of one of the latest bursts.
import { get } from "../api.js";
import { choice, h, slot } from "../dom.js";
import { burstName, fileName } from "../format.js";

/** `onPick(frames)` is called with each change. With `range`, a second click takes all that lie between the two. */
export function framePicker(label, { range, onPick }) {
  let burstId = null;
  let frames = [];
  let ends = []; // frames' ids

  function picked() {
    const places = ends.map((id) => frames.findIndex((frame) => frame.id === id)).filter((place) => place >= 0);
    return places.length ? frames.slice(Math.min(...places), Math.max(...places) + 1) : [];
  }
  function pick(ids) {
    ends = ids;
    markPicked();
    onPick(picked());
  }
  function markPicked() {
    const chosen = new Set(picked().map((frame) => String(frame.id)));
    for (const button of gallery.children) button.ariaPressed = String(chosen.has(button.dataset.key));
  }
  const thumbnail = (frame) =>
    h(
      "button",
      { "data-key": frame.id, onclick: () => pick(range && ends.length === 1 ? [...ends, frame.id] : [frame.id]) },
      h("img", { src: `${frame.image}&size=thumbnail`, alt: "", loading: "lazy" }),
      fileName(frame),
    );
  const gallery = slot("div", { class: "picker" }, (shown) => shown.map(thumbnail));

  async function loadFrames() {
    const asked = burstId;
    const answer = asked ? await get(`/api/setup/bursts/${asked}`) : { frames: [] };
    if (asked !== burstId) return;
    frames = answer.frames;
    gallery.show(frames.map(({ id, image, path, page }) => ({ id, image, path, page })));
    markPicked();
  }
  function chooseBurst(value) {
    burstId = Number(value) || null;
    pick([]);
    loadFrames();
  }
  const bursts = slot("div", null, (listed) => {
    const names = listed.map((burst) => [burst.id, `${burst.chip}, ${burstName(burst.name)}`]);
    return choice(label, [["", "Choose…"], ...names], burstId, chooseBurst);
  });

  const element = h("div", { class: "stack" }, bursts, gallery);
  element.show = (listed) => {
    bursts.show(listed);
    loadFrames().catch(console.warn); // the burst may still be coming in
  };
  element.clear = () => {
    bursts.querySelector("select").value = "";
    chooseBurst(null);
  };
  return element;
}
