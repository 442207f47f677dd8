// The calibration curve, a spectrum, and its radii as measured and as fitted.
import { svg } from "../dom.js";
import { plot } from "./charts.js";

export const ENERGY = "Energy at the chip (MeV)";

const path = (kind, points, x, y) =>
  svg("path", { class: kind, d: points.length ? `M${points.map(([a, b]) => `${x(a)},${y(b)}`).join("L")}` : "" });

const zip = (...columns) => columns[0].map((_, row) => columns.map((column) => column[row]));

const whisker = (from, to, x, y) => path("whisker", [from, to], x, y);

const steps = (edges, values) =>
  values.flatMap((value, bin) => [
    [edges[bin], value],
    [edges[bin + 1], value],
  ]);

/** Each row is a place, and the band's lower and upper edge there. */
export const ribbon = (rows, x, y) =>
  path("band", [...rows.map(([at, low]) => [at, low]), ...rows.map(([at, , high]) => [at, high]).reverse()], x, y);

export const powerOfTen = (exponent) =>
  `10${[...String(exponent)].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit] ?? "⁻").join("")}`;

export function calibrationChart({ points, branches, suspects }, width) {
  const { chart, x, y } = plot({
    width,
    height: 320,
    xs: [0, Math.max(...points.map((point) => point.energy_high_mev)) * 1.05],
    ys: [0, Math.max(...points.map((point) => point.radius_px + point.radius_error_px)) * 1.12],
    xTitle: ENERGY,
    yTitle: "Radius (px)",
    description: "Radius against energy",
  });
  for (const branch of branches) {
    const curve = zip(branch.energies_mev, branch.radii_px, branch.radius_errors_px);
    const band = curve.map(([energy, radius, error]) => [energy, radius - error, radius + error]);
    chart.append(ribbon(band, x, y), path(`curve ${branch.direction}`, curve, x, y));
  }
  for (const { chip, energy_mev: energy, radius_px: radius, radius_error_px: error, ...point } of points) {
    const look = Object.hasOwn(suspects, chip) ? { class: "dot dark", r: 5 } : { class: "dot", r: 2.5 };
    chart.append(
      whisker([energy, radius - error], [energy, radius + error], x, y),
      whisker([point.energy_low_mev, radius], [point.energy_high_mev, radius], x, y),
      svg("circle", { ...look, cx: x(energy), cy: y(radius) }, svg("title", null, chip)),
    );
  }
  return chart;
}

/** dN/dE on a log axis. `curves` are the fitted exponentials, each as its energies and its values. */
export function spectrumChart(rates, curves, { xTitle, unit }, width) {
  const edges = rates.edges_mev;
  const bins = zip(edges.slice(0, -1), edges.slice(1), rates.dn_de, rates.dn_de_low, rates.dn_de_high);
  const levels = bins.flatMap(([, , , low, high]) => [low, high].filter(Boolean).map(Math.log10));
  const ys = levels.length ? [Math.min(...levels) - 0.6, Math.max(...levels) + 0.6] : [0, 1];
  const axes = { xs: [0, edges.at(-1) * 1.02], ys, xTitle, yTitle: `dN/dE (per MeV per ${unit})` };
  const { chart, x, y } = plot({ width, height: 320, ...axes, yPowers: powerOfTen, description: "Energy spectrum" });
  const height = (rate) => y(Math.log10(rate));
  const inView = ([energy, rate]) => energy <= edges.at(-1) && rate >= 10 ** ys[0] && rate <= 10 ** ys[1];
  for (const [number, curve] of curves.entries()) {
    chart.append(path(number ? "curve rival" : "curve", zip(...curve).filter(inView), x, height));
  }
  for (const [from, to, rate, low, high] of bins) {
    const middle = (from + to) / 2;
    const level = low && high ? rate : low || high;
    if (!level) continue;
    chart.append(whisker([from, level], [to, level], x, height));
    if (low && high) {
      const dot = svg("circle", { class: "dot", cx: x(middle), cy: height(rate), r: 3 });
      chart.append(whisker([middle, low], [middle, high], x, height), dot);
    } else {
      chart.append(svg("path", { class: "bound", d: `M${x(middle) - 4},${height(level)}h8l-4,${low ? -8 : 8}z` }));
    }
  }
  return chart;
}

export function radiiChart({ edges_px: edges, measured, fitted, blank }, width) {
  const { chart, x, y } = plot({
    width,
    height: 220,
    xs: [0, edges.at(-1) * 1.03],
    ys: [0, Math.max(1, ...measured, ...fitted) * 1.08],
    xTitle: "Radius (px)",
    yTitle: "Pits taken for protons",
    description: "The measured radii beside the fitted ones",
  });
  chart.append(path("bar", [[edges[0], 0], ...steps(edges, measured), [edges.at(-1), 0]], x, y));
  chart.append(path("whisker", steps(edges, fitted), x, y));
  if (blank) chart.append(path("curve rival", steps(edges, blank), x, y));
  return chart;
}
