// Formats lengths and areas: in millimetres if the photo is calibrated, or else in pixels.

/** @param {number} value */
const formatNumber = (value) =>
  value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

/** @type {(pixels: number, mmPerPixel: number | null) => string} */
export const formatLength = (pixels, mmPerPixel) =>
  `${formatNumber(pixels * (mmPerPixel ?? 1))} ${mmPerPixel ? "mm" : "px"}`;

/** @type {(pixels: number, mmPerPixel: number | null) => string} */
export const formatArea = (pixels, mmPerPixel) => `${formatLength(pixels * (mmPerPixel ?? 1), mmPerPixel)}²`;

/**
 * Returns the largest of 1, 2, 5, 10, 20, … that is at most `limit`.
 * @param {number} limit
 */
export function roundLength(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((digit) => digit * power <= limit) ?? 1);
}
