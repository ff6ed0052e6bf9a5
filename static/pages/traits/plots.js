/** The four plots, and the object filter that a selection on each maps to. */

import { keepPowersOfTen, resolveColour } from "../../app/charts.js";
import { showCrops } from "./crops.js";
import { enablePicking } from "./picking.js";
import { formatNumber, formatTraitTitle } from "./study.js";
import Chart from "../../vendor/chart/index.js";

/** @typedef {{edges: number[], usual: number[], unusual: number[]}} Histogram */

const USUAL = "light-dark(#8a9ba8, #6f808d)";
const UNUSUAL = "light-dark(#d95f02, #ffa040)";
const MAX_KEYS = 500; // limited by the URL length
const MAX_LABEL_LENGTH = 14;

/** @type {(canvas: HTMLCanvasElement, scores: Histogram) => void} */
export function drawScores(canvas, scores) {
  const counts = { type: "logarithmic", min: 0.5, afterBuildTicks: keepPowersOfTen, ...createAxis("Objects") };
  drawHistogram(canvas, scores, { name: "score", title: "Score", unit: "" }, counts);
}

/** @type {(canvas: HTMLCanvasElement, trait: any) => void} */
export function drawDistribution(canvas, trait) {
  const { edges, usual, unusual } = trait.histogram;
  drawHistogram(
    canvas,
    { edges, usual: toPercentages(usual), unusual: toPercentages(unusual) },
    trait,
    createAxis("% of its group"),
  );
}

/** @type {(canvas: HTMLCanvasElement, points: {key: number, x: number, y: number, unusual: boolean}[]) => void} */
export function drawMap(canvas, points) {
  const [unusual, usual] = [true, false].map((isUnusual) => points.filter((point) => point.unusual === isUnusual));
  const datasets = [
    {
      label: "Unusual",
      data: unusual,
      backgroundColor: resolveColour(UNUSUAL),
      pointStyle: "triangle",
      pointRadius: 4,
    },
    { label: "Usual", data: usual, backgroundColor: resolveColour(USUAL), pointRadius: 2.5 },
  ].map((dataset) => ({ ...dataset, borderWidth: 0 }));
  const hidden = { display: false };
  const chart = drawChart(canvas, "t-SNE map", { type: "scatter", data: { datasets } }, { x: hidden, y: hidden });
  const keys = [...unusual, ...usual].map(({ key }) => key);
  const getPositions = () => [...chart.getDatasetMeta(0).data, ...chart.getDatasetMeta(1).data];
  enablePicking(canvas, getPositions, false, (indices) => {
    const title = indices.length > MAX_KEYS ? `The first ${MAX_KEYS} picked on the map` : "Picked on the map";
    showCrops(title, { key: indices.slice(0, MAX_KEYS).map((index) => keys[index]) });
  });
}

/** @type {(canvas: HTMLCanvasElement, trait: {name: string, title: string, unit: string, trend: any[]}) => void} */
export function drawTrend(canvas, trait) {
  const { trend } = trait;
  const line = resolveColour("var(--accent)");
  const band = { pointRadius: 0, borderWidth: 0, backgroundColor: resolveColour("var(--accent-soft)") };
  const datasets = [
    { data: trend.map((lot) => lot.median), borderColor: line, backgroundColor: line, pointRadius: 4 },
    { data: trend.map((lot) => lot.lower), ...band },
    { data: trend.map((lot) => lot.upper), ...band, fill: 1 },
  ];
  const labels = trend.map(({ name }) =>
    name.length > MAX_LABEL_LENGTH ? `${name.slice(0, MAX_LABEL_LENGTH)}…` : name,
  );
  const description = `${trait.title} by lot: ${trend.map(({ name, median }) => `${name} ${formatNumber(median)}`).join(", ")}`;
  const scales = { x: { offset: true, grid: { display: false } }, y: createAxis(formatTraitTitle(trait)) };
  const chart = drawChart(canvas, description, { type: "line", data: { labels, datasets } }, scales);
  const getPositions = () => chart.getDatasetMeta(0).data;
  enablePicking(canvas, getPositions, true, ([index]) => {
    const { lot, name, lower, upper } = trend[index];
    // `below` is exclusive, so add an epsilon to include the upper quartile.
    const below = upper + Math.abs(upper) * 1e-6 + 1e-9;
    showCrops(`${formatTraitTitle(trait)}: the middle half of ${name}`, {
      in_lot: lot,
      by: trait.name,
      at_least: lower,
      below,
    });
  });
}

/** @type {(canvas: HTMLCanvasElement, histogram: Histogram, trait: any, yAxis: object) => void} */
function drawHistogram(canvas, { edges, usual, unusual }, trait, yAxis) {
  const binCentres = usual.map((_, bin) => (edges[bin] + edges[bin + 1]) / 2);
  const datasets = [
    { label: "Unusual", data: unusual, backgroundColor: resolveColour(UNUSUAL), barPercentage: 0.55 },
    { label: "Usual", data: usual, backgroundColor: resolveColour(USUAL), barPercentage: 0.95 },
  ].map((dataset) => ({ ...dataset, grouped: false, categoryPercentage: 1 }));
  const x = { type: "linear", offset: false, min: edges[0], max: edges.at(-1), ...createAxis(formatTraitTitle(trait)) };
  const scales = { x: { ...x, grid: { display: false }, ticks: { includeBounds: false, maxRotation: 0 } }, y: yAxis };
  const description = `Histogram of ${trait.title.toLowerCase()}`;
  const chart = drawChart(canvas, description, { type: "bar", data: { labels: binCentres, datasets } }, scales);
  const nonEmptyBins = binCentres.flatMap((_, bin) => (usual[bin] || unusual[bin] ? bin : []));
  const getPositions = () => nonEmptyBins.map((bin) => chart.getDatasetMeta(0).data[bin]);
  enablePicking(canvas, getPositions, true, (indices) => {
    const [first, last] = [nonEmptyBins[indices[0]], nonEmptyBins[indices[indices.length - 1]]];
    const at_least = first > 0 ? edges[first] : undefined;
    const below = last < binCentres.length - 1 ? edges[last + 1] : undefined;
    const bounds = [
      at_least === undefined || `from ${formatNumber(at_least)}`,
      below === undefined || `up to ${formatNumber(below)}`,
    ];
    showCrops([formatTraitTitle(trait), ...bounds.filter((text) => text !== true)].join(" "), {
      by: trait.name,
      at_least,
      below,
    });
  });
}

/** @type {(canvas: HTMLCanvasElement, description: string, content: any, scales: object) => any} */
function drawChart(canvas, description, content, scales) {
  Chart.getChart(canvas)?.destroy();
  canvas.ariaLabel = `${description}. The left and right arrow keys pick objects.`;
  const legend = { display: content.type !== "line", position: "bottom", labels: { boxWidth: 12 } };
  const options = { animation: false, maintainAspectRatio: false, events: [], scales, plugins: { legend } };
  return new Chart(canvas, { ...content, options });
}

/** @param {string} text */
const createAxis = (text) => ({ title: { display: true, text }, grid: { color: resolveColour("var(--line)") } });

/** @param {number[]} counts */
function toPercentages(counts) {
  const total = counts.reduce((sum, count) => sum + count);
  return counts.map((count) => (100 * count) / total);
}
