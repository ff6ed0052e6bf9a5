// Draws the dashboard's charts, and redraws them when the data or the theme changes.
import { keepPowersOfTen, onThemeChange, resetCharts, resolveColour } from "../../app/charts.js";
import { createElement, getElement, readPageData } from "../../app/dom.js";
import { buildChartSpecs } from "./charts.js";
import Chart from "../../vendor/chart/index.js";

/** @import { ChartSpec } from "./charts.js" */

const HEIGHT = 190;
const ROW_HEIGHT = 22;
const MAX_LABEL_LENGTH = 24;
let renderedState = "";

function drawCharts() {
  const figures = readPageData("figures");
  const state = JSON.stringify([figures, resolveColour("var(--text)")]);
  if (state === renderedState) return;
  renderedState = state;
  resetCharts();
  getElement("charts").replaceChildren();
  if (figures.photos) buildChartSpecs(figures).forEach(addChart);
}

/** @param {ChartSpec} spec */
function addChart(spec) {
  const heading = createElement("div", { class: "row" }, createElement("h2", { class: "spacer" }, spec.title));
  heading.append(createElement("small", { class: "muted" }, spec.note));
  const card = getElement("charts").appendChild(createElement("section", { class: "card stack" }, heading));
  if (!spec.series.some(({ data }) => data.some(Boolean)))
    return card.append(createElement("p", { class: "muted" }, spec.empty));
  const canvas = createElement("canvas", { role: "img", "aria-label": describeChart(spec) });
  const container = card.appendChild(createElement("div", { class: "chart" }, canvas));
  container.style.height = `${Math.max(HEIGHT, spec.horizontal ? spec.labels.length * ROW_HEIGHT : 0)}px`;
  new Chart(canvas, buildChartConfig(spec));
}

/** @type {(spec: ChartSpec) => any} */
function buildChartConfig({ labels, series, horizontal, logarithmic }) {
  /** @param {number} index */
  const formatTick = (index) => {
    const label =
      labels[index].length > MAX_LABEL_LENGTH ? `${labels[index].slice(0, MAX_LABEL_LENGTH)}…` : labels[index];
    return horizontal ? `${label}  ${series[0].data[index].toLocaleString("en")}` : label;
  };
  const categoryAxis = {
    stacked: true,
    grid: { display: false },
    ticks: { callback: formatTick, maxRotation: 0, autoSkipPadding: 12, autoSkip: !horizontal },
  };
  const grid = { color: resolveColour("var(--line)") };
  const valueAxis = logarithmic
    ? { type: "logarithmic", min: 0.5, grid, afterBuildTicks: keepPowersOfTen }
    : { stacked: true, grid, ticks: { precision: series.every(({ data }) => data.every(Number.isInteger)) ? 0 : 1 } };
  const datasets = series.map(({ label, data, colour }) => ({
    label,
    data,
    backgroundColor: Array.isArray(colour) ? colour.map(resolveColour) : resolveColour(colour),
    borderRadius: 2,
    maxBarThickness: 22,
  }));
  return {
    type: "bar",
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      indexAxis: horizontal ? "y" : "x",
      scales: horizontal ? { x: valueAxis, y: categoryAxis } : { x: categoryAxis, y: valueAxis },
      plugins: { legend: { display: series.length > 1, position: "bottom", labels: { boxWidth: 12 } } },
    },
  };
}

/** @param {ChartSpec} spec */
function describeChart({ labels, series }) {
  const formatValues = (/** @type {number[]} */ data) =>
    data.flatMap((value, index) => (value ? `${labels[index]} ${value}` : []));
  return series.map(({ label, data }) => `${label}: ${formatValues(data).join(", ") || "none"}.`).join(" ");
}

drawCharts();
document.addEventListener("refreshed", drawCharts);
onThemeChange(drawCharts);
