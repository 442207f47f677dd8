// The pits behind one bar of a chip's histogram, as pictures.
import { get } from "../api.js";
import { h, slot, svg } from "../dom.js";
import { chipLink, count, fileName, number } from "../format.js";
import { markPit } from "../parts/pit-marking.js";

const PAGE = 48;
const RADII_ACROSS = 4.5;

function closeUp(pit, frame) {
  const side = Math.max(24, RADII_ACROSS * pit.radius);
  const viewBox = [pit.x - side / 2, pit.y - side / 2, side, side].join(" ");
  const whole = { x: -0.5, y: -0.5, width: frame.width, height: frame.height };
  const drawing = svg(
    "svg",
    { class: "picture", viewBox, role: "img", "aria-label": `A pit in ${fileName(frame)}` },
    frame.image && svg("image", { ...whole, href: `${frame.image}&size=full` }),
    svg("ellipse", { class: "pit", cx: pit.x, cy: pit.y, rx: pit.radius, ry: pit.radius }),
  );
  const caption = `${number(pit.radius, 2)} px · ${fileName(frame)}${frame.image ? "" : " (file gone)"}`;
  return h(
    "div",
    { class: "close-up" },
    h("a", { href: `#/frame/${frame.id}` }, drawing, h("span", null, caption)),
    h("button", { onclick: () => markPit(frame.id, "removed", pit), "data-key": pit.id }, "Remove"),
  );
}

/** The address holds the bar's edges, and then the chip. */
export function pitsView(address) {
  const [from, to, ...name] = address.split("/");
  const chip = name.join("/");
  let limit = PAGE;
  function showMore() {
    limit += PAGE;
    dispatchEvent(new CustomEvent("changed", { detail: {} }));
  }
  const gallery = slot("section", { class: "card" }, ({ total, pits, frames }) => [
    h(
      "p",
      { class: "quiet" },
      `${count(total, "pit")}. One that you remove leaves every view of it, and every figure.`,
    ),
    h(
      "div",
      { class: "gallery" },
      pits.map((pit) => closeUp(pit, frames[pit.frame_id])),
    ),
    total > pits.length && h("button", { onclick: showMore }, "Show more"),
  ]);
  const heading = h("h1", null, `Pits of ${from} to ${to} px in `, h("a", { href: chipLink(chip) }, chip));
  return {
    title: "Pits",
    element: h("div", { class: "stack" }, heading, gallery),
    load: () => get(`/api/pits?${new URLSearchParams({ id: chip, from_px: from, to_px: to, limit })}`),
    show: (data) => gallery.show(data),
    pollMs: 3000,
  };
}
