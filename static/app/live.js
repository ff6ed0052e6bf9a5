/** Live updates. An element with an id and `data-live="photos jobs"` is refreshed when those topics change. */

import { Idiomorph } from "../vendor/idiomorph/index.js";

const REFRESH_INTERVAL_MS = 700;
const RECONNECT_MS = 2000;
const ACCESS_ENDED = 4403;
let latestRequest = 0;

/** Refetches the page and morphs its `data-live` elements, preserving user input and open dialogs. */
export async function refreshPage() {
  if (!document.querySelector("[data-live]")) return;
  const request = ++latestRequest;
  const html = await fetch(location.href, { redirect: "error" })
    .then((response) => (response.ok ? response.text() : ""))
    .catch(() => "");
  if (request !== latestRequest) return;
  const newDocument = new DOMParser().parseFromString(html, "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const replacement = newDocument.getElementById(part.id);
    if (replacement) Idiomorph.morph(part, replacement, { callbacks: { beforeNodeMorphed: shouldMorphNode } });
  }
  document.dispatchEvent(new Event("refreshed"));
}

/**
 * @param {Node} node
 * @param {Node} replacement
 */
function shouldMorphNode(node, replacement) {
  if (node instanceof HTMLDetailsElement) /** @type {HTMLDetailsElement} */ (replacement).open = node.open;
  if (node instanceof HTMLDialogElement) return !node.open;
  if (node instanceof HTMLSelectElement) {
    return node !== document.activeElement && (node.selectedIndex <= 0 || node.selectedOptions[0].defaultSelected);
  }
  if (node instanceof HTMLInputElement && node.checked !== node.defaultChecked) return false;
  const isTyped = node instanceof HTMLTextAreaElement || (node instanceof HTMLInputElement && node.type !== "checkbox");
  return !isTyped || node.value === node.defaultValue;
}

/** @param {string} slug */
export function subscribeToProject(slug) {
  const parts = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-live]")]);
  const topics = new Set(parts.flatMap((part) => part.dataset.live?.split(" ").filter(Boolean) ?? []));
  if (!topics.size) return;
  let isStale = false;
  let isBusy = false;

  async function refreshWhileStale() {
    if (isBusy) return;
    isBusy = true;
    while (isStale && !document.hidden) {
      isStale = false;
      await refreshPage();
      await new Promise((resolve) => setTimeout(resolve, REFRESH_INTERVAL_MS));
    }
    isBusy = false;
  }

  function connectSocket() {
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/projects/${encodeURIComponent(slug)}/`);
    // Events may have been missed before the socket opened.
    socket.onopen = () => ((isStale = true), refreshWhileStale());
    socket.onmessage = ({ data }) => {
      isStale ||= topics.has(JSON.parse(data).topic);
      refreshWhileStale();
    };
    socket.onclose = ({ code }) => {
      // The reload shows the reason: the session or the membership has ended. It is delayed, because after a logout the
      // browser is already navigating.
      setTimeout(code === ACCESS_ENDED ? () => location.reload() : connectSocket, RECONNECT_MS);
    };
  }

  document.addEventListener("visibilitychange", refreshWhileStale);
  connectSocket();
}
