/** Shows a photo with a box around each unusual object. */

import { createElement } from "../../app/dom.js";
import { fetchObjects, formatNumber, getEditorUrl } from "./study.js";

const TILE_SIZE = 512;
const MAX_LEVEL = 11; // 2048 px
const MAX_BOXES = 1000;
let latestRequest = 0;

/**
 * @param {HTMLElement} view
 * @param {{id: number, width: number, height: number, tiles: string}} photo
 */
export async function showPhoto(view, { id, width, height, tiles }) {
  const request = ++latestRequest;
  const { results } = await fetchObjects({ photo: id, below: 0, limit: MAX_BOXES });
  if (request !== latestRequest) return;
  view.style.aspectRatio = `${width} / ${height}`;
  view.style.width = `min(100%, ${(80 * width) / height}vh)`;
  view.replaceChildren();

  /** @type {(element: HTMLElement, x: number, y: number, boxWidth: number, boxHeight: number) => void} */
  const positionElement = (element, x, y, boxWidth, boxHeight) => {
    const [left, top, cssWidth, cssHeight] = [x / width, y / height, boxWidth / width, boxHeight / height].map(
      (s) => `${100 * s}%`,
    );
    Object.assign(view.appendChild(element).style, { left, top, width: cssWidth, height: cssHeight });
  };
  const maxLevel = Math.ceil(Math.log2(Math.max(width, height)));
  const level = Math.min(maxLevel, MAX_LEVEL);
  const side = TILE_SIZE * 2 ** (maxLevel - level);
  for (let y = 0; y < height; y += side) {
    for (let x = 0; x < width; x += side) {
      const tile = createElement("img", { src: `${tiles}${level}/${x / side}_${y / side}.jpg`, alt: "" });
      positionElement(tile, x, y, Math.min(side, width - x), Math.min(side, height - y));
    }
  }
  for (const object of results) {
    const [left, top, right, bottom] = object.box;
    const link = createElement("a", {
      href: getEditorUrl(object),
      title: `Score ${formatNumber(object.score)}. Open in the editor.`,
    });
    positionElement(link, (left + right) / 2, (top + bottom) / 2, 1.3 * (right - left), 1.3 * (bottom - top));
  }
}
