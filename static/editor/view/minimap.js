// An overview of the photo with the viewport marked. A click or a drag pans the view.
import { getElement } from "../../app/dom.js";
import { throttleToFrame } from "../throttle.js";
import { Painter } from "./painter.js";
import { clearTextSelectionOnPress } from "./pointer.js";

/** @import { Layer } from "./renderer.js" */
/** @import { View } from "./view.js" */

const MAX_WIDTH = 196;
const MAX_HEIGHT = 140;

export class Minimap {
  /** @type {Layer[]} */
  #layers = [];
  #painter = new Painter(getElement("minimap"));
  /** The layers are cached in a canvas, since only the viewport box changes during a pan. */
  #layerCache = new Painter(document.createElement("canvas"));
  #isStale = true;
  #view;
  #scale;

  /** @param {View} view */
  constructor(view) {
    const [, , width, height] = view.photoBox;
    const { canvas } = this.#painter;
    this.#view = view;
    this.#scale = Math.min(MAX_WIDTH / width, MAX_HEIGHT / height);
    Object.assign(canvas.style, {
      width: `${width * this.#scale}px`,
      height: `${height * this.#scale}px`,
      backgroundImage: `url("${view.thumbnailUrl}")`,
    });

    /** @param {PointerEvent} event */
    const panToPointer = ({ offsetX, offsetY }) =>
      view.centreOn([offsetX / this.#scale, offsetY / this.#scale], undefined, true);
    clearTextSelectionOnPress(canvas);
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      panToPointer(event);
    });
    canvas.addEventListener("pointermove", (event) => canvas.hasPointerCapture(event.pointerId) && panToPointer(event));
    view.on("change", this.#scheduleDraw);
    this.redraw();
  }

  /** @param {Layer} layer */
  addLayer(layer) {
    this.#layers.push(layer);
    this.redraw();
  }

  redraw() {
    this.#isStale = true;
    this.#scheduleDraw();
  }

  #scheduleDraw = throttleToFrame(() => {
    const { box, photoBox } = this.#view;
    if (this.#isStale) {
      this.#isStale = false;
      this.#layerCache.reset(photoBox, this.#scale);
      for (const layer of this.#layers) layer(this.#layerCache);
    }
    this.#painter.reset(photoBox, this.#scale);
    this.#painter.context.drawImage(
      this.#layerCache.canvas,
      0,
      0,
      ...this.#painter.toScreen([photoBox[2], photoBox[3]]),
    );
    this.#painter.drawBox(box, { stroke: "#ffffff", width: 1.5, cased: true });
  });
}
