/** Uploads label files and opens their preview. Several files are sent as one zip, which preserves their paths. */

import { callApi } from "../../app/api.js";
import { getElement } from "../../app/dom.js";
import { onFilesSelected } from "../../app/file-input.js";
import { showError } from "../../app/toast.js";

/** @typedef {import("../../app/file-input.js").Source} Source */

const LABEL_FILE = /\.(json|xml|txt|ya?ml|names|labels)$/i;
/** Other files are omitted above this total size, since images only help to match the labels. */
const MAX_OTHER_BYTES = 256 * 2 ** 20;
/** @type {HTMLElement} */
const dropZone = getElement("label-upload");

/** @param {Source[]} sources */
async function uploadLabels(sources) {
  if (!sources.length || dropZone.ariaBusy) return;
  dropZone.ariaBusy = "true";
  getElement("upload-status").textContent = "Uploading…";
  try {
    const [directory, childName] = sources[0].path.split("/");
    const body = new FormData();
    if (sources.length === 1 && !childName) body.append("file", await sources[0].read(), sources[0].path);
    else body.append("file", await createZip(sources), `${childName ? directory : "labels"}.zip`);
    const { id } = await callApi("POST", String(dropZone.dataset.url), body);
    location.assign(`${location.pathname}${id}/`);
  } catch (error) {
    showError(error);
  } finally {
    dropZone.ariaBusy = null;
    getElement("upload-status").textContent = "";
  }
}

/** @param {Source[]} sources */
async function createZip(sources) {
  const { BlobWriter, ZipWriter, configure } = await import("../../vendor/zip/index.js");
  configure({ useWebWorkers: false });
  const otherBytes = sources.reduce((sum, { path, size }) => sum + (LABEL_FILE.test(path) ? 0 : size), 0);
  const writer = new ZipWriter(new BlobWriter(), { level: 0 });
  for (const { path, read } of sources) {
    if (otherBytes <= MAX_OTHER_BYTES || LABEL_FILE.test(path)) await writer.add(path, (await read()).stream());
  }
  return writer.close();
}

onFilesSelected((sources) => sources.then(uploadLabels, showError));
