/** The panel that shows the picked objects. */

import { createElement, formatCount, getElement } from "../../app/dom.js";
import { showError } from "../../app/toast.js";
import { fetchObjects, formatNumber, getEditorUrl } from "./study.js";

/** @import { Filter } from "./study.js" */

const PAGE_SIZE = 24;
let latestRequest = 0;

/**
 * @param {string} title
 * @param {Filter} filter
 * @param {number} [offset]
 */
export async function showCrops(title, filter, offset = 0) {
  const request = ++latestRequest;
  const response = await fetchObjects({ ...filter, offset, limit: PAGE_SIZE }).catch(showError);
  if (!response || request !== latestRequest) return;
  getElement("picked-title").textContent = title;
  getElement("picked-count").textContent = formatCount(response.count, "object");
  if (!offset) getElement("crops").replaceChildren();
  getElement("crops").append(...response.results.map((object) => createTile(object, filter)));
  getElement("more").hidden = offset + PAGE_SIZE >= response.count;
  getElement("more").onclick = () => showCrops(title, filter, offset + PAGE_SIZE);
}

/** @type {(object: any, filter: Filter) => Node} */
function createTile(object, { by = "score" }) {
  const image = createElement("img", { src: object.crop, alt: `Object on ${object.photo_name}` });
  const value = by === "score" ? `Score ${formatNumber(object.score)}` : formatNumber(object.traits[`${by}`]);
  const badge = object.score < 0 && createElement("span", { class: "badge warning" }, "unusual");
  const title = `Open ${object.photo_name} here`;
  return createElement(
    "li",
    {},
    createElement("a", { href: getEditorUrl(object), title }, image, value, " ", by !== "score" && badge),
  );
}
