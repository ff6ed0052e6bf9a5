// A spatial index over the objects, and the filter that determines their visibility.
import RBush from "../../vendor/rbush/index.js";
import {
  computeArea,
  containsPoint,
  findMinBy,
  findNearestOnOutline,
  getBounds,
  getLongestSide,
  padBox,
} from "../geometry/measure.js";
import { unpackGeometry } from "../packing.js";

/** @import { Box, Point } from "../geometry/measure.js" */
/** @import { PhotoObject } from "../store/types.js" */

/**
 * Geometry stays packed and is unpacked on each use, which is fast and saves memory.
 * @typedef {object} Shape
 * @property {string} id
 * @property {PhotoObject} object
 * @property {Box} box
 * @property {number} area
 */

/**
 * @typedef {object} Filter
 * @property {Set<number | null>} hiddenClasses
 * @property {number | null} suggestedClass Only unnamed objects with this suggestion; null for no such limit.
 * @property {string} origin "" for any.
 * @property {number} minScore
 * @property {number} maxScore
 */

/** @type {() => Filter} */
export const createEmptyFilter = () => ({
  hiddenClasses: new Set(),
  suggestedClass: null,
  origin: "",
  minScore: 0,
  maxScore: 1,
});

/** @param {Box} box */
const toIndexBox = (box) => ({ minX: box[0], minY: box[1], maxX: box[2], maxY: box[3] });

/** @extends {RBush<Shape>} */
class SpatialIndex extends RBush {
  /** @param {Shape} shape */
  toBBox(shape) {
    return toIndexBox(shape.box);
  }
  /** @type {(a: Shape, b: Shape) => number} */
  compareMinX = (a, b) => a.box[0] - b.box[0];
  /** @type {(a: Shape, b: Shape) => number} */
  compareMinY = (a, b) => a.box[1] - b.box[1];
}

export class Scene {
  /** @type {Map<string, Shape>} */
  shapes = new Map();
  filter = createEmptyFilter();
  #index = new SpatialIndex();
  #getSuggestedClass;

  /** @param {(object: PhotoObject) => number | null} [getSuggestedClass] */
  constructor(getSuggestedClass = () => null) {
    this.#getSuggestedClass = getSuggestedClass;
  }

  /**
   * Syncs the shapes in `ids` with `objects`, and returns the boxes that need a repaint.
   * @param {ReadonlyMap<string, PhotoObject>} objects
   * @param {Iterable<string>} ids
   */
  update(objects, ids) {
    /** @type {Shape[]} */
    const added = [];
    /** @type {Box[]} */
    const changed = [];
    for (const id of new Set(ids)) {
      const [old, object] = [this.shapes.get(id), objects.get(id)];
      if (old) changed.push(old.box);
      if (old && object && old.object.geometry === object.geometry) {
        old.object = object;
        continue;
      }
      if (old) this.#index.remove(old);
      if (!object) this.shapes.delete(id);
      else {
        const geometry = unpackGeometry(object.geometry);
        const shape = { id, object, box: getBounds(geometry), area: computeArea(geometry) };
        this.shapes.set(id, shape);
        added.push(shape);
        changed.push(shape.box);
      }
    }
    this.#index.load(added);
    return changed;
  }

  /** @param {Shape} shape */
  isVisible = ({ object }) => {
    const { hiddenClasses, suggestedClass, origin, minScore, maxScore } = this.filter;
    const score = Math.min(object.score ?? 1, 1);
    return (
      !hiddenClasses.has(object.class) &&
      (suggestedClass === null || (object.class === null && this.#getSuggestedClass(object) === suggestedClass)) &&
      (!origin || object.origin === origin) &&
      score >= minScore &&
      score <= maxScore
    );
  };

  getVisible() {
    return [...this.shapes.values()].filter(this.isVisible);
  }

  /**
   * Returns the shapes whose boxes intersect `box`, including hidden ones.
   * @param {Box} box
   */
  queryAll(box) {
    return this.#index.search(toIndexBox(box));
  }

  /** @param {Box} box */
  queryVisible(box) {
    return this.queryAll(box).filter(this.isVisible);
  }

  /**
   * Returns the smallest visible shape that contains `point`, or else the nearest within `tolerance`.
   * @param {Point} point
   * @returns {Shape | undefined}
   */
  hitTest(point, tolerance = 0) {
    return findMinBy(this.queryVisible(padBox([...point, ...point], tolerance)), (shape) => {
      const geometry = unpackGeometry(shape.object.geometry);
      if (containsPoint(geometry, point)) return -1 / shape.area;
      const { distance } = findNearestOnOutline(geometry, point);
      return distance <= tolerance ? distance : Infinity;
    });
  }

  /** Returns the median of the objects' longest box sides, or undefined if there are none. */
  getMedianLength() {
    const lengths = Float32Array.from(this.shapes.values(), (shape) => getLongestSide(shape.box)).sort();
    return lengths.at(lengths.length >> 1);
  }
}
