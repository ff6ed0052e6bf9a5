import { createElement } from "../../app/dom.js";
import { getCentre, getLongestSide, padBox } from "../geometry/measure.js";
import { Painter } from "../view/painter.js";
import { TILE_SIZE, getTileUrl } from "../view/view.js";

/** @import { Box } from "../geometry/measure.js" */
/** @import { Photo } from "../types.js" */

const CROP_SIZE = 176;

/**
 * Returns a square around `box`, with a margin, for `renderCrop`.
 * @param {Box} box
 */
export function getCropBox(box) {
  const [x, y] = getCentre(box);
  return padBox([x, y, x, y], Math.max(0.8 * getLongestSide(box), 16));
}

/**
 * Returns a canvas that shows the square `box` of `photo`, with `draw` called as an overlay.
 * @param {Photo} photo
 * @param {Box} box
 * @param {(painter: Painter) => void} draw
 */
export function renderCrop(photo, box, draw) {
  const painter = new Painter(createElement("canvas", { class: "close-up" }));
  const scale = CROP_SIZE / (box[2] - box[0]);
  const fullLevel = Math.ceil(Math.log2(Math.max(photo.width, photo.height)));
  const levelOffset = Math.min(
    Math.max(0, Math.floor(-Math.log2(scale * devicePixelRatio))),
    Math.max(0, fullLevel - 9),
  );
  const span = TILE_SIZE * 2 ** levelOffset;

  /** @type {{image: HTMLImageElement, x: number, y: number}[]} */
  const loaded = [];
  const paintTiles = () => {
    painter.reset(box, scale);
    const zoom = scale * 2 ** levelOffset;
    for (const { image, x, y } of loaded) {
      const [left, top] = painter.toScreen([x, y]).map(Math.floor);
      painter.context.drawImage(image, left, top, Math.ceil(image.width * zoom), Math.ceil(image.height * zoom));
    }
    draw(painter);
  };
  for (let y = Math.max(0, Math.floor(box[1] / span)) * span; y < Math.min(box[3], photo.height); y += span) {
    for (let x = Math.max(0, Math.floor(box[0] / span)) * span; x < Math.min(box[2], photo.width); x += span) {
      const image = createElement("img", { src: getTileUrl(photo, fullLevel - levelOffset, x / span, y / span) });
      image.addEventListener("load", () => {
        loaded.push({ image, x, y });
        paintTiles();
      });
    }
  }
  paintTiles();
  return painter.canvas;
}
