// Removing, accepting and adding single pits.
import { change } from "../api.js";

const USUAL_RADIUS_PX = 15;
const SLACK_PX = 3;

export const markPit = (frameId, kind, { x, y, radius }) =>
  change(`/api/frames/${frameId}/pits`, { kind, x, y, radius });

/** What a click does to a pit: the kind of mark, and its button's text. */
export const actionOn = (pit) =>
  pit.fate === "removed" || pit.fate === "doubtful" ? ["accepted", "Accept this pit"] : ["removed", "Remove this pit"];

/** Where the pointer is, in the frame's pixels; or null if it is beside the picture. */
function placeOf(event) {
  const drawing = event.target.closest("svg");
  return drawing && new DOMPoint(event.clientX, event.clientY).matrixTransform(drawing.getScreenCTM().inverse());
}

/** Of overlapping pits, the one whose centre is nearest. A small one may be missed by a few pixels. */
function under(place, pits) {
  const distance = (pit) => Math.hypot(pit.x - place.x, pit.y - place.y);
  const reached = place ? pits.filter((pit) => distance(pit) <= (pit.semi_major ?? pit.radius) + SLACK_PX) : [];
  return reached.sort((a, b) => distance(a) - distance(b))[0];
}

export const pitAt = (frame, event) => under(placeOf(event), [...frame.pits, ...frame.left_out]);

/** Turn the pit under the pointer from counted to not, or back. On bare plastic, add one of the frame's usual size. */
export function markAt(frame, event) {
  const place = placeOf(event);
  const pit = under(place, [...frame.pits, ...frame.left_out, ...frame.added]);
  if (pit) return markPit(frame.id, actionOn(pit)[0], pit);
  if (!place) return null;
  const radii = frame.pits.map((each) => each.radius).sort((a, b) => a - b);
  const radius = radii[Math.floor(radii.length / 2)] ?? USUAL_RADIUS_PX;
  return markPit(frame.id, "added", { x: place.x, y: place.y, radius });
}
