// The traits page. The server renders the status; the figures are refetched when its `data-basis` changes.
import { callApi } from "../../app/api.js";
import { onThemeChange, resetCharts } from "../../app/charts.js";
import { createElement, formatCount, getElement } from "../../app/dom.js";
import { refreshPage } from "../../app/live.js";
import { showError } from "../../app/toast.js";
import { showCrops } from "./crops.js";
import { showPhoto } from "./photo.js";
import { drawDistribution, drawMap, drawScores, drawTrend } from "./plots.js";
import { fetchStudy, formatNumber, formatTraitTitle, getStudyUrl } from "./study.js";

/** @type {any} */
let figures = null;
let basis = "";
let traitName = "";

async function loadFigures() {
  const latestBasis = getElement("status").dataset.basis;
  if (latestBasis === basis) return;
  basis = latestBasis;
  figures = basis ? (await fetchStudy()).figures : null;
  getElement("study").hidden = !figures;
  if (!figures) return;
  renderSummary();
  renderTraitTable();
  drawPlots();
  renderPhotoOptions();
  showCrops("Most unusual", { below: 0 });
}

function renderSummary() {
  const { objects, unusual, kernel, nu, gamma, silhouette, too_small, without_scale, map } = figures;
  getElement("verdict").textContent = `Unusual: ${unusual.toLocaleString("en")} of ${formatCount(objects, "object")}`;
  getElement("model").textContent = [
    `One-class SVM: ${kernel} kernel, ν ${nu}${gamma ? `, γ ${gamma}` : ""}. Silhouette ${silhouette.toFixed(2)} of 1.`,
    "Every group has its extremes, and unusual does not mean sick. Click or drag on a plot to see its objects.",
    too_small ? `Too small to score: ${formatCount(too_small, "speck")}.` : "",
    without_scale ? `Sizes are in pixels, for want of a scale on ${formatCount(without_scale, "photo")}.` : "",
  ].join(" ");
  getElement("map-note").textContent = map.length < objects ? "A sample, with the most unusual" : "";
}

function renderTraitTable() {
  const traits = [...figures.traits].sort((a, b) => (b.bhattacharyya ?? 0) - (a.bhattacharyya ?? 0));
  traitName ||= traits[0].name;
  const rows = traits.map((trait) => {
    const selectTrait = () => ((traitName = trait.name), drawTrait());
    const choice = createElement("input", {
      type: "radio",
      name: "trait",
      checked: trait.name === traitName,
      onchange: selectTrait,
    });
    const cells = [
      formatNumber(trait.usual_median),
      formatNumber(trait.unusual_median),
      trait.bhattacharyya?.toFixed(2) ?? "–",
    ];
    const numbers = cells.map((text) => createElement("td", { class: "number" }, text));
    return createElement(
      "tr",
      {},
      createElement("td", {}, createElement("label", {}, choice, formatTraitTitle(trait))),
      ...numbers,
    );
  });
  getElement("trait-rows").replaceChildren(...rows);
}

function drawPlots() {
  if (!figures) return;
  resetCharts();
  drawScores(getElement("scores"), figures.scores);
  drawMap(getElement("map"), figures.map);
  drawTrait();
}

function drawTrait() {
  const trait = figures.traits.find((/** @type {any} */ each) => each.name === traitName);
  const hasTrend = trait.trend.length > 1;
  getElement("distribution-title").textContent = `Distribution of ${trait.title.toLowerCase()}`;
  getElement("trend").parentElement.hidden = !hasTrend;
  getElement("no-trend").hidden = hasTrend;
  drawDistribution(getElement("distribution"), trait);
  if (hasTrend) drawTrend(getElement("trend"), trait);
}

function renderPhotoOptions() {
  const options = figures.photos.map((/** @type {any} */ { name, unusual }) =>
    createElement("option", {}, `${name} (${unusual})`),
  );
  getElement("photo").replaceChildren(...options);
  showPhoto(getElement("photo-view"), figures.photos[0]).catch(showError);
}

getElement("photo").addEventListener("change", () => {
  const photo = figures.photos[getElement("photo").selectedIndex];
  showPhoto(getElement("photo-view"), photo).catch(showError);
  showCrops(`Unusual on ${photo.name}`, { photo: photo.id, below: 0 });
});
document.addEventListener("refreshed", () => loadFigures().catch(showError));
onThemeChange(drawPlots);
loadFigures().catch(showError);
if (getElement("status").dataset.current === "False") callApi("POST", getStudyUrl()).then(refreshPage, showError);
