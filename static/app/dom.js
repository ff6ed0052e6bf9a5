/** DOM helpers. Strings are always inserted as text nodes, never parsed as HTML. */

const SVG = "http://www.w3.org/2000/svg";
const SPRITE = new URL("../vendor/lucide/sprite.svg", import.meta.url).href;

/** @typedef {Node | string | number | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any>} [attributes] a function is a listener, as in `onclick`; false and null are left out
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function createElement(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined) continue;
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children) {
    if (child || child === 0) element.append(child instanceof Node ? child : String(child));
  }
  return element;
}

/** @param {string} name of a Lucide icon */
export function createIcon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "use")).setAttribute("href", `${SPRITE}#${name}`);
  return svg;
}

/** @param {string} colour */
export function createSwatch(colour) {
  const dot = createElement("span", { class: "swatch" });
  dot.style.background = colour;
  return dot;
}

/**
 * Returns the element with this `id`, or throws if the template has none.
 * @param {string} id
 * @returns {any}
 */
export function getElement(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}`);
  return element;
}

/**
 * Parses the JSON that the template's `json_script` filter wrote under `id`.
 * @param {string} id
 */
export function readPageData(id) {
  return JSON.parse(getElement(id).textContent);
}

/**
 * @param {number} count
 * @param {string} singular
 * @param {string} [plural]
 */
export function formatCount(count, singular, plural = `${singular}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;
}

/**
 * Formats `counts` as ", 2 updated, 5 unchanged", omitting zeros.
 * @param {Record<string, number | undefined>} counts
 */
export function formatNonzeroCounts(counts) {
  return Object.entries(counts)
    .map(([label, count]) => (count ? `, ${count.toLocaleString("en")} ${label}` : ""))
    .join("");
}
