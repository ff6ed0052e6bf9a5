// Draws on a canvas, with coordinates in photo pixels and line widths and radii in screen pixels.
import { getCorners } from "../geometry/measure.js";

/** @import { Box, Geometry, Point } from "../geometry/measure.js" */

/**
 * @typedef {object} DrawStyle
 * @property {string} [stroke]
 * @property {number} [width]
 * @property {boolean} [dashed]
 * @property {boolean} [cased] A dark line under the stroke, so that it shows on any background.
 * @property {string} [casing] Overrides the colour of that line.
 * @property {string} [fill]
 * @property {number} [opacity] The fill's opacity.
 */

export const STYLES = /** @satisfies {Record<string, DrawStyle>} */ ({
  preview: { stroke: "#5eead4", width: 2, cased: true, fill: "#5eead4", opacity: 0.22 },
  guide: { stroke: "#ffffff", width: 1.5, cased: true },
  region: { stroke: "#ffffff", width: 1, cased: true, dashed: true, fill: "#ffffff", opacity: 0.08 },
  handle: { stroke: "#111827", width: 1, fill: "#ffffff" },
  include: { stroke: "#ffffff", width: 1.5, fill: "#16a34a" },
  exclude: { stroke: "#ffffff", width: 1.5, fill: "#dc2626" },
});

const CASING = "#000000a0";
const DASHES = [5, 4];

export class Painter {
  scale = 1;
  /** @type {Point} The photo point at the canvas's top left corner. */
  origin = [0, 0];

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /**
   * Clears the canvas and maps it to `box` of the photo, at `scale` screen pixels per photo pixel.
   * @param {Box} box
   * @param {number} scale
   */
  reset(box, scale, pixelRatio = devicePixelRatio) {
    const { canvas, context } = this;
    const [width, height] = [box[2] - box[0], box[3] - box[1]].map((side) => Math.round(side * scale * pixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.origin = [box[0], box[1]];
    this.scale = scale;
    context.resetTransform();
    context.clearRect(0, 0, width, height);
    context.scale(pixelRatio, pixelRatio);
    context.lineJoin = "round";
    context.lineCap = "round";
  }

  /** @type {(point: Point) => Point} */
  toScreen = ([x, y]) => [(x - this.origin[0]) * this.scale, (y - this.origin[1]) * this.scale];

  /**
   * @param {Geometry} geometry
   * @param {DrawStyle} style
   */
  drawShape(geometry, style) {
    this.context.beginPath();
    for (const part of geometry) {
      for (const ring of part) {
        this.#tracePath(ring);
        this.context.closePath();
      }
    }
    this.#applyStyle(style);
  }

  /**
   * @param {Point[]} points
   * @param {DrawStyle} style
   */
  drawLine(points, style) {
    this.context.beginPath();
    this.#tracePath(points);
    this.#applyStyle(style);
  }

  /**
   * @param {Box} box
   * @param {DrawStyle} style
   */
  drawBox(box, style) {
    this.drawShape([[getCorners(box)]], style);
  }

  /**
   * @param {Point} point
   * @param {number} radius In screen pixels.
   * @param {DrawStyle} style
   */
  drawDot(point, radius, style) {
    this.context.beginPath();
    this.context.arc(...this.toScreen(point), radius, 0, 2 * Math.PI);
    this.#applyStyle(style);
  }

  /**
   * Draws `text` in white on a rounded rectangle, below and to the right of `point`.
   * @param {Point} point
   * @param {string} text
   */
  drawLabel(point, text, background = "#111827e0") {
    const { context } = this;
    const [x, y] = this.toScreen(point).map((value) => Math.round(value) + 12);
    context.font = '500 12px "Inter Variable", sans-serif';
    context.beginPath();
    context.roundRect(x, y, context.measureText(text).width + 12, 20, 4);
    this.#applyStyle({ fill: background });
    context.fillStyle = "#ffffff";
    context.fillText(text, x + 6, y + 14);
  }

  /**
   * Adds `points` to the path, skipping vertices within 2 screen pixels of the previous one.
   * @param {Point[]} points
   */
  #tracePath(points) {
    const { context, scale, origin } = this;
    let [lastX, lastY] = [0, 0];
    for (let index = 0; index < points.length; index++) {
      const x = (points[index][0] - origin[0]) * scale;
      const y = (points[index][1] - origin[1]) * scale;
      if (!index) context.moveTo(x, y);
      else if (points.length < 8 || Math.abs(x - lastX) + Math.abs(y - lastY) > 2) context.lineTo(x, y);
      else continue;
      lastX = x;
      lastY = y;
    }
  }

  /** @param {DrawStyle} style */
  #applyStyle({ stroke, width = 1, dashed, cased, casing = CASING, fill, opacity = 1 }) {
    const { context } = this;
    if (fill && opacity) {
      context.fillStyle = fill;
      context.globalAlpha = opacity;
      context.fill("evenodd");
      context.globalAlpha = 1;
    }
    if (!stroke) return;
    if (cased) {
      context.strokeStyle = casing;
      context.lineWidth = dashed ? width : width + 1.5;
      context.stroke();
    }
    context.strokeStyle = stroke;
    context.lineWidth = width;
    if (dashed) context.setLineDash(DASHES);
    context.stroke();
    if (dashed) context.setLineDash([]);
  }
}
