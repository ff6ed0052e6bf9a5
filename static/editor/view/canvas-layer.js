// A canvas of outlines that repaints only dirty regions, within a budget per frame.
import { padBox } from "../geometry/measure.js";
import { Painter } from "./painter.js";

/** @import { Box } from "../geometry/measure.js" */
/** @import { Scene, Shape } from "./scene.js" */

/** The number of objects that can be painted per frame without a GPU, leaving time for the photo. */
const FRAME_BUDGET = 350;
const MAX_DIRTY_BOXES = 64;
/** How far, in screen pixels, a stroke reaches outside its shape. */
const STROKE_MARGIN = 4;

export class CanvasLayer {
  /** @type {Box} */
  box = [0, 0, 0, 0];
  /** @type {Box[]} */
  #dirtyBoxes = [];
  #scene;
  #paintShape;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Scene} scene
   * @param {(painter: Painter, shape: Shape) => void} paintShape
   */
  constructor(canvas, scene, paintShape) {
    this.painter = new Painter(canvas);
    this.#scene = scene;
    this.#paintShape = paintShape;
  }

  get isStale() {
    return this.#dirtyBoxes.length > 0;
  }

  get fitsOneFrame() {
    return this.#dirtyBoxes.length <= 1;
  }

  /**
   * Clears the canvas and maps it to `box` of the photo.
   * @param {Box} box
   * @param {number} scale
   * @param {number} [pixelRatio]
   */
  moveTo(box, scale, pixelRatio) {
    this.box = box;
    this.painter.reset(box, scale, pixelRatio);
    this.invalidate();
  }

  /** @param {Box[]} [boxes] The whole canvas, if omitted. */
  invalidate(boxes) {
    if (boxes && boxes.length + this.#dirtyBoxes.length <= MAX_DIRTY_BOXES) {
      // New boxes go first, so that an edit appears immediately during a full repaint.
      this.#dirtyBoxes.unshift(...boxes.map((box) => padBox(box, STROKE_MARGIN / this.painter.scale)));
      return;
    }
    const [left, top, right, bottom] = this.box;
    const stripCount = Math.ceil(this.#scene.queryVisible(this.box).length / FRAME_BUDGET) || 1;
    const height = (bottom - top) / stripCount;
    this.#dirtyBoxes = Array.from({ length: stripCount }, (_, n) => [
      left,
      top + n * height,
      right,
      top + (n + 1) * height,
    ]);
  }

  /** Repaints dirty regions until the frame budget is used. */
  paint() {
    for (let paintedCount = 0; this.isStale && paintedCount < FRAME_BUDGET / 2;) {
      paintedCount += this.#repaintBox(/** @type {Box} */ (this.#dirtyBoxes.shift()));
    }
  }

  /** @param {Box} box */
  #repaintBox(box) {
    const { context, toScreen, scale } = this.painter;
    // Align to device pixels to avoid seams.
    const pixelRatio = context.getTransform().a;
    const [left, top] = toScreen([box[0], box[1]]).map((value) => Math.floor(value * pixelRatio) / pixelRatio);
    const [right, bottom] = toScreen([box[2], box[3]]).map((value) => Math.ceil(value * pixelRatio) / pixelRatio);
    const shapes = this.#scene.queryVisible(padBox(box, STROKE_MARGIN / scale)).sort((a, b) => b.area - a.area);
    context.save();
    context.beginPath();
    context.rect(left, top, right - left, bottom - top);
    context.clip();
    context.clearRect(left, top, right - left, bottom - top);
    for (const shape of shapes) this.#paintShape(this.painter, shape);
    context.restore();
    return shapes.length;
  }
}
