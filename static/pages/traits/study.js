/** The traits page's REST requests and value formatting. */

import { callApi } from "../../app/api.js";
import { getElement } from "../../app/dom.js";

/** @typedef {Record<string, string | number | number[] | undefined>} Filter The query of the objects' route. */

const { url, query } = getElement("status").dataset;

export const getStudyUrl = () => `${url}?${query}`;
export const fetchStudy = () => callApi("GET", getStudyUrl());

/**
 * @param {Filter} filter
 * @returns {Promise<{count: number, results: any[]}>}
 */
export function fetchObjects(filter) {
  const pairs = Object.entries(filter).flatMap(([name, values = []]) =>
    [values].flat().map((each) => [name, `${each}`]),
  );
  return callApi("GET", `${url}objects/?${query}&${new URLSearchParams(pairs)}`);
}

/** @param {{photo: number, id: string}} object */
export const getEditorUrl = ({ photo, id }) => `/photos/${photo}/?object=${id}`;

/** @param {number} value */
export const formatNumber = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

/** @param {{title: string, unit: string}} trait */
export const formatTraitTitle = ({ title, unit }) => (unit ? `${title} (${unit})` : title);
