/** Files from a file input or a drop, with their relative paths. */

import { getElement } from "./dom.js";

/** @typedef {{path: string, size: number, read: () => Promise<Blob>}} Source */

/**
 * Calls `callback` with files dropped on the page, or selected through a button whose `data-chooses` is the id of a
 * file input.
 * @param {(sources: Promise<Source[]>) => unknown} callback
 */
export function onFilesSelected(callback) {
  for (const button of document.querySelectorAll("[data-chooses]")) {
    const input = getElement(button.getAttribute("data-chooses") ?? "");
    button.addEventListener("click", () => input.click());
    input.addEventListener("change", () => {
      callback(Promise.resolve([...input.files].map((file) => toSource(file, file.webkitRelativePath || file.name))));
      input.value = "";
    });
  }
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") callback(readDroppedFiles(event.dataTransfer));
    });
  }
}

/**
 * @param {DataTransfer} transfer
 * @returns {Promise<Source[]>}
 */
async function readDroppedFiles(transfer) {
  // DataTransfer items become invalid after the first await.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const dropped = items.map((item) => ({
    entry: item.webkitGetAsEntry(),
    file: /** @type {File} */ (item.getAsFile()),
  }));
  const sources = await Promise.all(
    dropped.map(({ entry, file }) => (entry ? walkEntry(entry) : [toSource(file, file.name)])),
  );
  return sources.flat();
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Source[]>}
 */
async function walkEntry(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    return [toSource(file, entry.fullPath.slice(1))];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const sources = [];
  // readEntries returns at most 100 entries per call.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return sources.flat();
    sources.push(...(await Promise.all(batch.map(walkEntry))));
  }
}

/**
 * @param {File} file
 * @param {string} path
 * @returns {Source}
 */
function toSource(file, path) {
  return { path, size: file.size, read: async () => file };
}
