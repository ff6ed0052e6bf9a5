/** Chart.js helpers shared by the dashboard and the traits page. */

import Chart from "../vendor/chart/index.js";
import { createElement } from "./dom.js";

/**
 * Returns the computed value of `colour`. A canvas supports neither CSS variables nor light-dark().
 * @param {string} colour
 */
export function resolveColour(colour) {
  const probe = document.body.appendChild(createElement("span"));
  probe.style.color = colour;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

/** Destroys all charts and sets the Chart.js defaults from the current theme. */
export function resetCharts() {
  Object.values(Chart.instances).forEach((chart) => chart.destroy());
  Chart.defaults.color = resolveColour("var(--muted)");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
}

/** @param {() => void} redraw */
export function onThemeChange(redraw) {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  new MutationObserver(redraw).observe(document.documentElement, { attributeFilter: ["data-theme"] });
}

/** @param {{ticks: {value: number}[]}} axis */
export function keepPowersOfTen(axis) {
  axis.ticks = axis.ticks.filter(({ value }) => Number.isInteger(Math.log10(value)));
}
