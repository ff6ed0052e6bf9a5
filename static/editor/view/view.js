// Wraps the OpenSeadragon viewer and its viewport, in photo and screen pixels.
import OpenSeadragon from "../../vendor/openseadragon/index.js";
import { clamp, containsBox, getCentre, getLongestSide } from "../geometry/measure.js";
import { Emitter } from "../store/emitter.js";

/** @import { Box, Point } from "../geometry/measure.js" */
/** @import { Photo } from "../types.js" */

export const TILE_SIZE = 512;
const MAX_SCALE = 32;
const SHARP_FROM_SCALE = 2;
/** A longer interval between frames counts as a dropped frame. */
const LATE_FRAME_MS = 25;
/** The view is idle after this long without movement. */
export const IDLE_MS = 80;
/** A pyramid level is used until its tiles would be scaled below this factor. */
export const MIN_TILE_SCALE = 0.6;

/** Emits "change" in each frame in which the photo moves. */
export class View extends Emitter {
  /** Screen pixels per photo pixel. */
  scale = 1;
  /** @type {Box} The viewport, in photo pixels. */
  box = [0, 0, 1, 1];
  /** True while the view moves and frames are being dropped. */
  isDroppingFrames = false;
  /** Resolves when the view can be read and moved. */
  opened;
  #viewer;
  #isSmooth = true;
  #movedAt = -Infinity;
  #idleTimer = 0;

  /**
   * @param {HTMLElement} element
   * @param {Photo} photo
   */
  constructor(element, photo) {
    super();
    this.element = element;
    /** @type {Box} */
    this.photoBox = [0, 0, photo.width, photo.height];
    this.thumbnailUrl = getTileUrl(photo, getSingleTileLevel(photo), 0, 0);
    this.#viewer = createViewer(element, photo);
    this.#viewer.addHandler("viewport-change", () => this.#readViewport());
    // Free the tiles on navigation; otherwise the tab keeps them until its next garbage collection.
    addEventListener("pagehide", ({ persisted }) => persisted || this.#viewer.destroy());
    this.opened = new Promise((resolve) => this.#viewer.addOnceHandler("open", resolve)).then(() =>
      this.#readViewport(),
    );
  }

  /** @returns {Point} */
  get size() {
    const { x, y } = this.#viewer.viewport.getContainerSize();
    return [x, y];
  }

  /** The scale at which the whole photo is on the screen. */
  get fitScale() {
    return Math.min(this.size[0] / this.photoBox[2], this.size[1] / this.photoBox[3]);
  }

  /** @type {(point: Point) => Point} */
  toPhoto = ([x, y]) => [this.box[0] + x / this.scale, this.box[1] + y / this.scale];

  /** @type {(point: Point) => Point} */
  toScreen = ([x, y]) => [(x - this.box[0]) * this.scale, (y - this.box[1]) * this.scale];

  /**
   * @param {Point} point
   * @param {number} [scale]
   */
  centreOn(point, scale = this.#targetScale, immediately = false) {
    const [, , width, height] = this.photoBox;
    const target = new OpenSeadragon.Point(clamp(point[0], 0, width) / width, clamp(point[1], 0, height) / width);
    const skipAnimation = immediately || matchMedia("(prefers-reduced-motion)").matches;
    this.#viewer.viewport
      .zoomTo((this.#clampScale(scale) * width) / this.size[0], undefined, skipAnimation)
      .panTo(target, skipAnimation);
  }

  zoomToFit() {
    this.centreOn(getCentre(this.photoBox), this.fitScale);
  }

  /**
   * Centres `box`, at a zoom that shows both its outline and its surroundings.
   * @param {Box} box
   */
  zoomToBox(box, immediately = false) {
    const zoomScale = Math.min((0.4 * Math.min(...this.size)) / getLongestSide(box), 4);
    this.centreOn(getCentre(box), Math.max(zoomScale, this.fitScale), immediately);
  }

  /**
   * Pans or zooms only if `box` is outside the viewport, or too small or too large to inspect.
   * @param {Box} box
   */
  revealBox(box) {
    const onScreen = getLongestSide(box) * this.scale;
    if (onScreen < 32 || onScreen > Math.min(...this.size)) this.zoomToBox(box);
    else if (!containsBox(this.box, box)) this.centreOn(getCentre(box));
  }

  /** @param {Point} offset In screen pixels. */
  panBy([dx, dy], immediately = true) {
    const [x, y] = this.#targetCentre;
    this.centreOn([x + dx / this.#targetScale, y + dy / this.#targetScale], undefined, immediately);
  }

  /**
   * @param {number} factor
   * @param {Point} [anchor] The screen point that stays still.
   */
  zoomBy(factor, anchor = getCentre([0, 0, ...this.size]), immediately = false) {
    const scale = this.#clampScale(this.#targetScale * factor);
    const shift = 1 / this.#targetScale - 1 / scale;
    const [x, y] = this.#targetCentre.map((value, axis) => value + (anchor[axis] - this.size[axis] / 2) * shift);
    this.centreOn([x, y], scale, immediately);
  }

  /** Resolves when all visible tiles are loaded at full resolution. */
  waitUntilLoaded() {
    return new Promise((resolve) => this.#viewer.whenFullyLoaded(() => resolve(undefined)));
  }

  get #targetScale() {
    return (this.#viewer.viewport.getZoom() * this.size[0]) / this.photoBox[2];
  }

  /** @returns {Point} */
  get #targetCentre() {
    const { x, y } = this.#viewer.viewport.getCenter().times(this.photoBox[2]);
    return [x, y];
  }

  /** @param {number} scale */
  #clampScale(scale) {
    return clamp(scale, 0.8 * this.fitScale, Math.max(MAX_SCALE, this.fitScale));
  }

  #readViewport() {
    const { x, y, width, height } = this.#viewer.viewport.getBounds(true).times(this.photoBox[2]);
    this.box = [x, y, x + width, y + height];
    this.scale = this.size[0] / width;
    this.#adaptSmoothing();
    this.emit("change");
  }

  /** Disables smoothing from a dropped frame until the view is idle: without a GPU it dominates frame time. */
  #adaptSmoothing() {
    const interval = performance.now() - this.#movedAt;
    this.#movedAt = performance.now();
    this.#updateSmoothing(this.isDroppingFrames || (interval > LATE_FRAME_MS && interval < IDLE_MS));
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => this.#updateSmoothing(false), 2 * IDLE_MS);
  }

  /** @param {boolean} isDroppingFrames */
  #updateSmoothing(isDroppingFrames) {
    const isSmooth = !isDroppingFrames && this.scale < SHARP_FROM_SCALE;
    if (isSmooth !== this.#isSmooth) this.#viewer.drawer.setImageSmoothingEnabled(isSmooth);
    [this.#isSmooth, this.isDroppingFrames] = [isSmooth, isDroppingFrames];
  }
}

/** @type {(photo: Photo, level: number, column: number, row: number) => string} */
export const getTileUrl = (photo, level, column, row) => `${photo.tiles}${level}/${column}_${row}.jpg`;

/** @param {Photo} photo */
export const getMaxLevel = ({ width, height }) => Math.ceil(Math.log2(Math.max(width, height)));

/** @param {Photo} photo */
const getSingleTileLevel = (photo) => Math.min(Math.log2(TILE_SIZE), getMaxLevel(photo));

/** @type {(element: HTMLElement, photo: Photo) => OpenSeadragon.Viewer} */
function createViewer(element, photo) {
  // OpenSeadragon adds a style sheet, which the content security policy refuses, unless it finds this one.
  // Outside HTML's namespace the element is inert.
  const placeholder = document.createElementNS(null, "style");
  placeholder.setAttribute("data-openseadragon-mobile-css", "");
  document.head.append(placeholder);
  return OpenSeadragon({
    element,
    tileSources: {
      width: photo.width,
      height: photo.height,
      tileSize: TILE_SIZE,
      minLevel: getSingleTileLevel(photo),
      getTileUrl: getTileUrl.bind(null, photo),
    },
    drawer: "canvas", // The WebGL drawer is far slower without a graphics card.
    loadTilesWithAjax: true, // Tiles in image elements are decoded on the main thread, and stay in the tab's memory.
    showNavigationControl: false,
    mouseNavEnabled: false,
    tabIndex: -1,
    preserveImageSizeOnResize: true,
    animationTime: 0.3,
    springStiffness: 8,
    immediateRender: true,
    smoothTileEdgesMinZoom: Infinity, // Edge smoothing would draw each frame twice.
    minPixelRatio: MIN_TILE_SCALE,
    maxTilesPerFrame: 2,
    imageLoaderLimit: 3, // Otherwise a fast zoom requests many tiles that are off screen when they arrive.
    maxImageCacheCount: 120,
    tileRetryMax: 20,
    tileRetryDelay: 1500,
  });
}
