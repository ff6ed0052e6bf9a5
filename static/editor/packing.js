// Encodes geometry as compact text. labeling/packing.py implements and documents the same format.

/** @import { Geometry, Ring } from "./geometry/measure.js" */

export const STEPS_PER_PIXEL = 16;
const FIRST_DIGIT = 63;
const CONTINUATION_BIT = 32;

/** @param {Geometry} geometry */
export function packGeometry(geometry) {
  return geometry.map((part) => part.map(packRing).join(",")).join(";");
}

/**
 * @param {string} text
 * @returns {Geometry}
 */
export function unpackGeometry(text) {
  return text ? text.split(";").map((part) => part.split(",").map(unpackRing)) : [];
}

/** @param {Ring} ring */
function packRing(ring) {
  let text = "";
  const last = [0, 0];
  for (const point of ring) {
    for (const axis of [0, 1]) {
      const steps = Math.round(point[axis] * STEPS_PER_PIXEL);
      const step = steps - last[axis];
      last[axis] = steps;
      let rest = (step << 1) ^ (step >> 31);
      for (; rest >= CONTINUATION_BIT; rest >>= 5)
        text += String.fromCharCode((rest & 31) + CONTINUATION_BIT + FIRST_DIGIT);
      text += String.fromCharCode(rest + FIRST_DIGIT);
    }
  }
  return text;
}

/** @param {string} text */
function unpackRing(text) {
  /** @type {Ring} */
  const ring = [];
  let [position, x, y] = [0, 0, 0];
  const readDelta = () => {
    let number = 0;
    for (let shift = 0, digit = CONTINUATION_BIT; digit >= CONTINUATION_BIT; shift += 5) {
      digit = text.charCodeAt(position++) - FIRST_DIGIT;
      number |= (digit & 31) << shift;
    }
    return (number >> 1) ^ -(number & 1);
  };
  while (position < text.length) {
    x += readDelta();
    y += readDelta();
    ring.push([x / STEPS_PER_PIXEL, y / STEPS_PER_PIXEL]);
  }
  return ring;
}
