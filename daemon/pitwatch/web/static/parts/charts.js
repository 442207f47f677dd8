// Axes, and a chip's charts. They are drawn at the size they are shown so that their text stays legible on a phone.
import { svg } from "../dom.js";
import { fileName, number } from "../format.js";

function ticks(low, high, most, least = 0) {
  const rough = Math.max((high - low) / most, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => +((first + i) * step).toPrecision(6));
}

const brief = (value) => (Math.abs(value) >= 1e4 ? value.toExponential().replace("+", "") : value);

const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);

/** With `yPowers`, `ys` are logarithms, and it writes the label of each whole one. */
export function plot({ width, height, top = 22, xs, ys, xTitle, yTitle, description, leastStep = 0, yPowers }) {
  const [left, right, bottom] = [46, width - 12, height - 38];
  const x = (value) => left + ((right - left) * (value - xs[0])) / (xs[1] - xs[0]);
  const y = (value) => bottom - ((bottom - top) * (value - ys[0])) / (ys[1] - ys[0]);
  const chart = svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description },
    ticks(...ys, height / 45, yPowers ? 1 : leastStep).map((value) => [
      svg("line", { class: "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
      label(left - 6, y(value) + 4, "end", (yPowers ?? brief)(value)),
    ]),
    ticks(...xs, width / 60, leastStep).map((value) => [
      svg("line", { class: "axis", x1: x(value), x2: x(value), y1: bottom, y2: bottom + 4 }),
      label(x(value), bottom + 17, "middle", value),
    ]),
    svg("line", { class: "axis", x1: left, x2: right, y1: bottom, y2: bottom }),
    label((left + right) / 2, height - 3, "middle", xTitle),
    label(0, 11, "start", yTitle),
  );
  return { chart, x, y };
}

export function histogram(chip, width) {
  const { edges_px: edges, counts, white_counts: white } = chip.histogram;
  const mixed = white.some(Boolean) && counts.some((pits, bin) => pits > white[bin]);
  const scale = chip.um_per_px;
  const margin = Math.max(1, (edges.at(-1) - edges[0]) * 0.05);
  const [xs, ceiling] = [[Math.max(0, edges[0] - margin), edges.at(-1) + margin], Math.max(...counts) * 1.12];
  const { chart, x, y } = plot({
    width,
    height: scale ? 280 : 250,
    top: scale ? 44 : 20,
    xs,
    ys: [0, ceiling],
    xTitle: mixed ? "Radius (px); black pits are shaded" : "Radius (px)",
    yTitle: "Pits",
    leastStep: 1,
    description: `Histogram of ${chip.pits} radii from ${edges[0]} to ${edges.at(-1)} px`,
  });
  const [mean, error] = [chip.mean_radius_px, chip.sem_radius_px ?? 0];
  for (const [bin, pits] of counts.entries()) {
    const column = { x: x(edges[bin]), y: y(pits), width: (x(edges[1]) - x(edges[0])) * 0.9 };
    const title = svg("title", null, `${edges[bin]} to ${edges[bin + 1]} px: ${pits}`);
    chart.append(svg("rect", { class: "bar", ...column, height: y(0) - y(pits) }, title));
    if (mixed) chart.append(svg("rect", { class: "black", ...column, height: y(white[bin]) - y(pits) }));
  }
  chart.append(
    svg("rect", {
      class: "error",
      x: x(mean - error),
      y: y(ceiling),
      width: x(mean + error) - x(mean - error),
      height: y(0) - y(ceiling),
    }),
    svg("line", { class: "mean", x1: x(mean), x2: x(mean), y1: y(0), y2: y(ceiling) }),
    label(x(mean + error) + 5, y(ceiling) + 10, "start", "mean"),
  );
  for (const [bin, pits] of counts.entries()) {
    if (!pits) continue;
    const [from, to] = [edges[bin], edges[bin + 1]];
    const column = { class: "reach", x: x(from), y: y(ceiling), width: x(to) - x(from), height: y(0) - y(ceiling) };
    const link = { href: `#/pits/${from}/${to}/${encodeURIComponent(chip.id)}`, tabindex: -1 };
    chart.append(
      svg("a", link, svg("rect", column), svg("title", null, `${from} to ${to} px: ${pits}. Show these pits.`)),
    );
  }
  if (scale) {
    chart.append(label((x(xs[0]) + x(xs[1])) / 2, 11, "middle", "Radius (µm)"));
    for (const um of ticks(xs[0] * scale, xs[1] * scale, width / 60)) {
      const at = x(um / scale);
      chart.append(label(at, 32, "middle", um), svg("line", { class: "axis", x1: at, x2: at, y1: 37, y2: 42 }));
    }
  }
  return chart;
}

/** Edge width through a burst. Good frames are discs and the others rings. */
export function sharpness(frames, widestPx, width) {
  const { chart, x, y } = plot({
    width,
    height: 160,
    leastStep: 1,
    xs: [0, frames.length + 1],
    ys: [0, widestPx * 1.05],
    xTitle: "Frame",
    yTitle: "Edge width (px): lower is sharper",
    description: "Sharpness of each frame of the burst",
  });
  for (const [index, frame] of frames.entries()) {
    if (!frame.edge_width_px) continue;
    chart.append(
      svg(
        "circle",
        {
          class: frame.verdict === "good" ? "sharp" : "soft",
          cx: x(index + 1),
          cy: y(frame.edge_width_px),
          r: 3,
        },
        svg("title", null, `${fileName(frame)}: ${number(frame.edge_width_px, 1)} px, ${frame.verdict}`),
      ),
    );
  }
  return chart;
}

/** The room inside a card, which fills its column but is hidden until it has content. */
export const innerWidth = (card) =>
  Math.max(240, card.parentElement.clientWidth - 2 * parseFloat(getComputedStyle(card).paddingLeft));
