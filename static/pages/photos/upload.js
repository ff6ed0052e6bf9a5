/** The upload queue and its panel. */

import { ApiError } from "../../app/api.js";
import { createElement, formatCount, getElement } from "../../app/dom.js";
import { showError, showToast } from "../../app/toast.js";
import { expandZip } from "./files.js";
import { chooseLots, getDirectory } from "./lots.js";
import { sendPhoto } from "./sending.js";

/** @typedef {import("./files.js").Source} Source */
/** @typedef {{lots?: Map<string, import("./lots.js").LotFields>}} Batch The files of one drop or selection. */

const panel = getElement("upload");
const summary = createElement("strong", { role: "status" });
const button = createElement("button", { class: "small", onclick: onButtonClick });
const bar = createElement("progress", { "aria-label": "Upload" });
const errorList = createElement("ul", { class: "failure" });
const lotList = createElement("ul", { class: "muted", "aria-label": "Lots" });
const knownList = createElement("ul", { class: "muted", "aria-label": "Photos that the project already has" });
const noteList = createElement("ul", { class: "muted", "aria-label": "Notes on added photos" });
const header = createElement("div", { class: "row" }, summary, createElement("span", { class: "spacer" }), button);
panel.append(header, bar, errorList, lotList, noteList, knownList);

/** @type {(Source & {batch: Batch})[]} */
let queue = [];
/** @type {Set<string>} */
const listedLots = new Set();
let counts = { added: 0, duplicate: 0, repaired: 0, refused: 0 };
/** @type {AbortController | null} */
let controller = null;
let interruption = "";

addEventListener("beforeunload", (event) => controller && event.preventDefault());

/** @param {Promise<Source[]>} pendingSources */
export async function enqueueUploads(pendingSources) {
  const sources = await pendingSources.catch((error) => (showError(error), []));
  if (!queue.length) {
    counts = { added: 0, duplicate: 0, repaired: 0, refused: 0 };
    errorList.replaceChildren();
    lotList.replaceChildren();
    noteList.replaceChildren();
    knownList.replaceChildren();
    listedLots.clear();
  }
  const photos = [];
  const paths = new Set();
  for (const source of sources) {
    if (/\.zip$/i.test(source.path) && paths.has(source.path)) {
      recordFailure(`${source.path}: another zip has the same name. Add this one separately.`);
      continue;
    }
    paths.add(source.path);
    photos.push(await expandZip(source).catch((error) => (recordFailure(`${source.path}: ${error.message}`), [])));
  }
  const batch = {};
  const sorted = photos.flat().sort((a, b) => a.path.localeCompare(b.path, "en", { numeric: true }));
  queue = queue.concat(sorted.map((source) => ({ ...source, batch })));
  if (!controller) await processQueue();
}

async function processQueue() {
  const { signal } = (controller = new AbortController());
  interruption = "";
  while (queue.length && !interruption) {
    const source = queue[0];
    renderProgress();
    try {
      const lots = await resolveLots(source.batch);
      if (!lots) continue;
      const directory = getDirectory(source);
      const lotFields = source.lot ? { lot: source.lot } : (lots.get(directory) ?? {});
      const options = { lotFields, signal, onProgress: renderProgress };
      const { outcome, detail, lot_name: lot } = await sendPhoto(source, options);
      if (outcome === "added" && lot) {
        // The directory's remaining photos join the lot that its first photo created.
        if (lotFields.new_lots) lots.set(directory, { lot });
        addLotEntry(directory, lot);
      }
      if (outcome === "added") {
        counts.added++;
        if (detail) noteList.append(createElement("li", {}, detail));
      } else if (outcome === "duplicate" || outcome === "repaired") {
        counts[outcome]++;
        knownList.append(createElement("li", {}, detail));
      } else recordFailure(detail);
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      // A network, authentication or server error would also fail every later file.
      const isFatal = error instanceof ApiError && ![400, 413].includes(error.status);
      if (signal.aborted || isFatal) interruption = signal.aborted ? "Stopped." : message;
      else recordFailure(`${source.path}: ${message}`);
    }
    if (!interruption) queue.shift();
  }
  controller = null;
  renderProgress();
}

/**
 * Resolves the lots of `batch` when it is first uploaded, so that earlier batches' lots exist. Cancelling drops it.
 * @param {Batch} batch
 */
async function resolveLots(batch) {
  if (batch.lots) return batch.lots;
  const sources = queue.filter((source) => source.batch === batch);
  batch.lots = (await chooseLots(sources.filter((source) => !source.lot))) ?? undefined;
  if (!batch.lots) {
    queue = queue.filter((source) => source.batch !== batch);
    showToast(`Cancelled: ${formatCount(sources.length, "file")} not uploaded.`);
  }
  return batch.lots;
}

/** @type {(directory: string, lot: string) => void} */
function addLotEntry(directory, lot) {
  const text = `${directory} → lot ${lot}`;
  if (!listedLots.has(text)) lotList.append(createElement("li", {}, text));
  listedLots.add(text);
}

/** @param {string} detail */
function recordFailure(detail) {
  counts.refused++;
  errorList.append(createElement("li", {}, detail));
}

function onButtonClick() {
  if (controller) controller.abort();
  else if (queue.length) processQueue();
  else panel.hidden = true;
}

function renderProgress(currentFraction = 0) {
  const doneCount = counts.added + counts.duplicate + counts.repaired + counts.refused;
  const outcomes = [
    `${formatCount(counts.added, "photo")} added`,
    counts.duplicate && `${counts.duplicate} already here`,
    counts.repaired && `${counts.repaired} repaired`,
    counts.refused && `${counts.refused} refused`,
    queue.length && `${queue.length} to go`,
  ];
  summary.textContent = `${interruption} ${outcomes.filter(Boolean).join(", ")}`.trim();
  button.textContent = controller ? "Stop" : queue.length ? "Resume" : "Close";
  bar.value = (doneCount + currentFraction) / (doneCount + queue.length || 1);
  bar.hidden = !queue.length;
  errorList.hidden = !counts.refused;
  lotList.hidden = !listedLots.size;
  noteList.hidden = !noteList.childElementCount;
  knownList.hidden = !knownList.childElementCount;
  panel.hidden = false;
}
