// Paints the objects and, above them, the layers of tools and features.
//
// If the viewport has more objects than the frame budget, a cached overview is drawn while it moves, and is replaced
// strip by strip once it is idle. Frame time is therefore independent of the object count.
import { getElement } from "../../app/dom.js";
import { getLongestSide } from "../geometry/measure.js";
import { unpackGeometry } from "../packing.js";
import { throttleToFrame } from "../throttle.js";
import { CanvasLayer } from "./canvas-layer.js";
import { Painter } from "./painter.js";
import { IDLE_MS } from "./view.js";

/** @import { Box } from "../geometry/measure.js" */
/** @import { DrawStyle } from "./painter.js" */
/** @import { Scene, Shape } from "./scene.js" */
/** @import { View } from "./view.js" */
/** @typedef {(painter: Painter) => void} Layer */

const OVERVIEW_SIDE = 1400;

export class Renderer {
  /** @type {Layer[]} */
  #layers = [];
  #overview;
  #screen;
  #overlay;
  #view;
  #scene;
  #idleAt = 0;
  #layersAreStale = false;

  /**
   * @param {View} view
   * @param {Scene} scene
   * @param {(shape: Shape, scale: number) => DrawStyle} getStyle
   */
  constructor(view, scene, getStyle) {
    /** @type {(painter: Painter, shape: Shape) => void} */
    const paintShape = (painter, shape) =>
      painter.drawShape(unpackGeometry(shape.object.geometry), getStyle(shape, painter.scale));
    this.#view = view;
    this.#scene = scene;
    this.#overlay = new Painter(getElement("layers"));
    this.#screen = new CanvasLayer(getElement("objects"), scene, paintShape);
    this.#overview = new CanvasLayer(document.createElement("canvas"), scene, paintShape);
    this.#overview.moveTo(view.photoBox, OVERVIEW_SIDE / getLongestSide(view.photoBox), 1);
  }

  /** Whether the viewport has no stale regions. */
  get isSettled() {
    return !this.#screen.isStale;
  }

  /**
   * Adds an overlay `layer` above the objects, and returns a function that removes it.
   * @param {Layer} layer
   */
  addLayer(layer) {
    this.#layers.push(layer);
    this.redraw();
    return () => {
      this.#layers = this.#layers.filter((other) => other !== layer);
      this.redraw();
    };
  }

  /** Schedules a redraw of the overlay layers. */
  redraw() {
    this.#layersAreStale = true;
    this.#schedule();
  }

  /**
   * Repaints the objects in `ids` after a style change.
   * @param {Iterable<string>} [ids] All objects, if omitted.
   */
  restyle(ids) {
    this.invalidate(ids && [...ids].map((id) => this.#scene.shapes.get(id)?.box).filter((box) => box !== undefined));
  }

  /** @param {Box[]} [boxes] */
  invalidate(boxes) {
    this.#screen.invalidate(boxes);
    this.#overview.invalidate(boxes);
    this.redraw();
  }

  /** Repaints synchronously for a new viewport, so that the outlines never lag behind the photo. */
  syncWithView() {
    const { box, scale, photoBox } = this.#view;
    this.#screen.moveTo(box, scale);
    if (this.#screen.fitsOneFrame) this.#screen.paint();
    else {
      const { context, toScreen } = this.#screen.painter;
      this.#overview.paint();
      context.imageSmoothingEnabled = !this.#view.isDroppingFrames;
      context.drawImage(this.#overview.painter.canvas, ...toScreen([0, 0]), photoBox[2] * scale, photoBox[3] * scale);
    }
    this.#idleAt = performance.now() + IDLE_MS;
    this.#drawLayers();
    this.#schedule();
  }

  /** @type {() => void} */
  #schedule = throttleToFrame(() => {
    if (this.#layersAreStale) this.#drawLayers();
    const isIdle = performance.now() > this.#idleAt;
    if (isIdle) (this.#screen.isStale ? this.#screen : this.#overview).paint();
    if (this.#screen.isStale || this.#overview.isStale) this.#schedule();
  });

  #drawLayers() {
    this.#layersAreStale = false;
    this.#overlay.reset(this.#view.box, this.#view.scale);
    for (const layer of this.#layers) layer(this.#overlay);
  }
}
