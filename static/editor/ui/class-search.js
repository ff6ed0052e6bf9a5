/** @import { LabelClass } from "../types.js" */

/** @param {string} text */
const normalizeText = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/**
 * Returns the `classes` whose name or scientific name contains every word of `text`, best match first.
 * @param {LabelClass[]} classes
 * @param {string} text
 */
export function searchClasses(classes, text) {
  const query = normalizeText(text);
  /** @param {LabelClass} labelClass */
  const getRank = ({ name, hotkey }) =>
    [normalizeText(name) === query || hotkey === query, normalizeText(name).startsWith(query), true].indexOf(true);
  /** @param {LabelClass} labelClass */
  const matchesQuery = ({ name, scientific_name, hotkey }) =>
    hotkey === query || query.split(/\s+/).every((word) => normalizeText(`${name} ${scientific_name}`).includes(word));
  return query ? classes.filter(matchesQuery).sort((a, b) => getRank(a) - getRank(b)) : classes;
}
