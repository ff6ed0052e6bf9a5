/** Sends one photo, unless the project already has its content. */

import { ApiError, UNREACHABLE, callApi, getCsrfToken } from "../../app/api.js";
import { createSHA256 } from "../../vendor/sha256/index.js";

const HASH_CHUNK = 8 * 2 ** 20;
const baseUrl = `/api/projects/${document.body.dataset.project}/photos`;

/**
 * @param {import("./files.js").Source} source
 * @param {{lotFields: import("./lots.js").LotFields, signal: AbortSignal, onProgress: (fraction: number) => void}} options
 * @returns {Promise<{outcome: string, detail: string, lot_name?: string | null}>}
 */
export async function sendPhoto(source, { lotFields, signal, onProgress }) {
  const blob = await source.read();
  const hash = await computeSha256(blob);
  const { names } = await callApi("POST", `${baseUrl}/known/`, { sha256: [hash], names: true }, { signal });
  if (names[hash]) return { outcome: "duplicate", detail: `${source.path}: already in the project as ${names[hash]}.` };

  const pathParts = source.path.split("/");
  const form = new FormData();
  form.append("file", blob, pathParts.pop());
  form.append("folder", pathParts.join("/"));
  for (const [name, value] of Object.entries(lotFields)) form.append(name, value);
  // Only XMLHttpRequest reports an upload's progress.
  const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
  const abortRequest = () => request.abort();
  request.open("POST", `${baseUrl}/upload/`);
  request.setRequestHeader("X-CSRFToken", getCsrfToken());
  request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  signal.addEventListener("abort", abortRequest);
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(form);
  });
  signal.removeEventListener("abort", abortRequest);
  if (request.status !== 200)
    throw new ApiError(request.status, request.status ? (request.response ?? {}) : UNREACHABLE);
  return request.response.results[0] ?? { outcome: "refused", detail: `${source.path}: it holds no photo.` };
}

/** @param {Blob} blob */
export async function computeSha256(blob) {
  const hash = await createSHA256();
  for (let start = 0; start < blob.size; start += HASH_CHUNK) {
    hash.update(new Uint8Array(await blob.slice(start, start + HASH_CHUNK).arrayBuffer()));
  }
  return hash.digest("hex");
}
