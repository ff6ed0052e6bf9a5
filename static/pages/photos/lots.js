/** Decides the lot of each directory in an upload. A directory joins an existing lot only if the user agrees. */

import { callApi } from "../../app/api.js";
import { showDialog } from "../../app/dialog.js";
import { createElement, formatCount } from "../../app/dom.js";
import { computeSha256 } from "./sending.js";

/** @typedef {import("./files.js").Source} Source */
/** @typedef {{lot?: string, new_lots?: "true"}} LotFields Those of the upload request. */
/** @typedef {{name: string, photo_count: number, created_at: string}} CandidateLot */
/** @typedef {{path: string, lots: CandidateLot[], resumed_lot: string | null}} DirectoryMatch */

// One known photo could be a calibration card that every sample has a copy of.
const HASHED_PHOTO_COUNT = 2;
const NEW_LOT = "new";
const DATE_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const matchUrl = `/api/projects/${document.body.dataset.project}/lots/match/`;

/** @param {Source} source */
export const getDirectory = ({ path }) => path.split("/").slice(0, -1).join("/");

/**
 * @param {Source[]} sources
 * @returns {Promise<Map<string, LotFields> | null>} by directory, for those that may have a lot; null if cancelled
 */
export async function chooseLots(sources) {
  const matches = await fetchMatches(Map.groupBy(sources, getDirectory));
  /** @type {Map<string, LotFields>} */
  const choices = new Map();
  for (const { path, resumed_lot: lot } of matches) if (lot) choices.set(path, { lot });
  const undecided = matches.filter(({ path }) => !choices.has(path));
  if (!undecided.length) return choices;
  const fields = await showDialog({
    title: "Same sample, or a new one?",
    body: ["The project already has a lot from a folder of this name.", ...undecided.map(renderChoice)],
    confirm: "Upload",
  });
  if (!fields) return null;
  for (const [index, { path, lots }] of undecided.entries()) {
    const choice = fields.get(`lot-${index}`);
    choices.set(path, choice === NEW_LOT ? { new_lots: "true" } : { lot: lots[Number(choice)].name });
  }
  return choices;
}

/**
 * Uses two requests, so that only the directories that match a lot are hashed.
 * @param {Map<string, Source[]>} sourcesByDirectory
 * @returns {Promise<DirectoryMatch[]>}
 */
async function fetchMatches(sourcesByDirectory) {
  const paths = [...sourcesByDirectory.keys()].filter(Boolean);
  if (!paths.length) return [];
  const directories = [];
  for (const { path } of await callApi("POST", matchUrl, { directories: paths.map((path) => ({ path })) })) {
    const firstSources = sourcesByDirectory.get(path)?.slice(0, HASHED_PHOTO_COUNT) ?? [];
    // An unreadable file is reported when it is uploaded.
    const hashes = await Promise.all(firstSources.map((source) => source.read().then(computeSha256))).catch(() => []);
    directories.push({ path, sha256: hashes });
  }
  return directories.length ? callApi("POST", matchUrl, { directories }) : [];
}

/** @type {(match: DirectoryMatch, index: number) => HTMLElement} */
function renderChoice({ path, lots }, index) {
  /** @type {(value: string | number, text: string) => HTMLElement} */
  const renderOption = (value, text) =>
    createElement(
      "label",
      {},
      createElement("input", { type: "radio", name: `lot-${index}`, value, required: true }),
      text,
    );
  const options = lots.map(({ name, photo_count: count, created_at: time }, lotIndex) =>
    renderOption(lotIndex, `Add to “${name}”: ${formatCount(count, "photo")}, ${DATE_FORMAT.format(new Date(time))}`),
  );
  return createElement(
    "fieldset",
    { class: "stack" },
    createElement("legend", {}, path),
    renderOption(NEW_LOT, "Start a new lot"),
    ...options,
  );
}
