// A frame's picture with its pits drawn over it.
import { h, svg } from "../dom.js";
import { number } from "../format.js";

const outline = (kind) => (pit) =>
  svg(
    "ellipse",
    {
      class: kind,
      cx: pit.x,
      cy: pit.y,
      rx: pit.semi_major,
      ry: pit.semi_minor,
      transform: `rotate(${pit.angle_deg} ${pit.x} ${pit.y})`,
    },
    svg(
      "title",
      null,
      `radius ${number(pit.radius, 2)} px${kind === "pit" ? "" : pit.cut ? ", cut by the border" : ", out of focus"}`,
    ),
  );

export function picture(frame, size) {
  if (!frame.width) return h("p", { class: "placeholder" }, "There is no picture to show.");
  const box = { x: -0.5, y: -0.5, width: frame.width, height: frame.height };
  const absent = h(
    "p",
    { class: "notice", hidden: Boolean(frame.image) },
    "The file is no longer there. Its results are kept.",
  );
  return [
    absent,
    svg(
      "svg",
      { class: "picture", viewBox: Object.values(box).join(" "), role: "img", "aria-label": frame.path },
      frame.image &&
        svg("image", {
          ...box,
          href: `${frame.image}&size=${size}`,
          onerror: () => {
            absent.hidden = false;
          },
        }),
      svg("g", { class: "overlay" }, frame.pits.map(outline("pit")), frame.left_out.map(outline("left-out"))),
    ),
  ];
}
