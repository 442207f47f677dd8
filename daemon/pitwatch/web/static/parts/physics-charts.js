// The calibration curve and the spectrum.
import { svg } from "../dom.js";
import { plot } from "./charts.js";

const ENERGY = "Energy at the chip (MeV)";
const path = (kind, points, x, y) =>
  svg("path", { class: kind, d: `M${points.map(([a, b]) => `${x(a)},${y(b)}`).join("L")}` });
const ribbon = (rows, x, y) =>
  path("band", [...rows.map(([at, low]) => [at, low]), ...rows.map(([at, , high]) => [at, high]).reverse()], x, y);
const energies = (points) => [0, Math.max(...points.map((point) => point.energy_high_mev)) * 1.05];

export function calibrationChart({ points, branches }, width) {
  const ceiling = Math.max(...points.map((point) => point.radius_px + point.radius_error_px)) * 1.12;
  const { chart, x, y } = plot({
    width,
    height: 320,
    xs: energies(points),
    ys: [0, ceiling],
    xTitle: ENERGY,
    yTitle: "Radius (px)",
    description: "Radius against energy",
  });
  const systematic = points[0].focus_systematic_px / points[0].radius_px;
  for (const branch of branches) {
    const curve = branch.energies_mev.map((energy, i) => [energy, branch.radii_px[i]]);
    chart.append(
      ribbon(
        curve.map(([energy, radius]) => [energy, radius * (1 - systematic), radius * (1 + systematic)]),
        x,
        y,
      ),
      path(`curve ${branch.direction}`, curve, x, y),
    );
  }
  for (const { chip, energy_mev: energy, radius_px: radius, radius_error_px: error, ...point } of points) {
    chart.append(
      path(
        "whisker",
        [
          [energy, radius - error],
          [energy, radius + error],
        ],
        x,
        y,
      ),
      path(
        "whisker",
        [
          [point.energy_low_mev, radius],
          [point.energy_high_mev, radius],
        ],
        x,
        y,
      ),
      svg("circle", { class: "dot", cx: x(energy), cy: y(radius), r: 2.5 }, svg("title", null, chip)),
    );
  }
  return chart;
}

export function spectrumChart(spectrum, width) {
  const { edges_mev: edges, dn_de: rates, dn_de_low: lows, dn_de_high: highs } = spectrum;
  const { chart, x, y } = plot({
    width,
    height: 300,
    xs: [edges[0], edges.at(-1)],
    ys: [Math.min(0, ...lows), Math.max(...highs) * 1.05],
    xTitle: ENERGY,
    yTitle: `dN/dE (per MeV per ${spectrum.area_unit})`,
    description: "Energy spectrum",
  });
  rates.forEach((rate, bin) => {
    const middle = (edges[bin] + edges[bin + 1]) / 2;
    chart.append(
      svg(
        "rect",
        {
          class: "bar",
          x: x(edges[bin]) + 1,
          y: y(Math.max(rate, 0)),
          width: x(edges[1]) - x(edges[0]) - 2,
          height: Math.abs(y(0) - y(rate)),
        },
        svg("title", null, `${spectrum.counts[bin]} pits`),
      ),
      path(
        "whisker",
        [
          [middle, lows[bin]],
          [middle, highs[bin]],
        ],
        x,
        y,
      ),
    );
  });
  return chart;
}

export function looksChart({ looks, contrast_band: band }, width) {
  const { chart, x, y } = plot({
    width,
    height: 300,
    xs: [0, Math.max(...[...looks, ...band].map(([radius]) => radius)) * 1.05],
    ys: [0, 1.02],
    xTitle: "Radius (px)",
    yTitle: "Contrast",
    description: "Each pit's contrast against its radius",
  });
  chart.append(
    ...looks.map(([radius, contrast, fate]) =>
      svg("circle", { class: fate === "measured" ? "bar" : "soft", cx: x(radius), cy: y(contrast), r: 2 }),
    ),
    ribbon(band, x, y),
  );
  return chart;
}
