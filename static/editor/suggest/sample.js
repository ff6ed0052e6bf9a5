// A random sample of objects without a check, so that a reviewer can find false negatives.
import { createElement, createIcon } from "../../app/dom.js";

/** @import { Editor } from "../editor.js" */
/** @import { Suggestions } from "./suggestions.js" */

/** @type {(editor: Editor, suggestions: Suggestions) => {element: HTMLElement, render: () => void}} */
export function createSampleSection(editor, suggestions) {
  const list = createElement("ul", { class: "sample" });
  const note = createElement("p", { class: "muted" }, "No check points at these. Are they named and outlined right?");
  const element = createElement(
    "section",
    { "aria-label": "Random sample" },
    createElement("h2", {}, "Random sample"),
    note,
    list,
  );

  /** @param {string} id */
  function createTile(id) {
    const name = editor.getClass(editor.objects.get(id)?.class ?? null)?.name ?? "Unnamed";
    const attributes = { type: "button", id: `sample-${id}`, onclick: () => editor.goToObject(id) };
    return createElement(
      "li",
      {},
      createElement("button", attributes, createThumbnail(editor, id), createElement("small", { class: "name" }, name)),
    );
  }

  function renderSample() {
    const ids = editor.photo.state === "in_review" ? suggestions.sample.filter((id) => editor.objects.has(id)) : [];
    element.hidden = !ids.length;
    list.replaceChildren(...ids.map(createTile));
  }
  return { element, render: renderSample };
}

/** @type {Map<string, string>} The object version at which each geometry was first requested. */
const cacheKeysByGeometry = new Map();

/**
 * Returns a thumbnail of saved object `id`, or a placeholder icon if it is not saved.
 * @type {(editor: Editor, id: string | undefined) => HTMLElement}
 */
export function createThumbnail(editor, id) {
  const object = editor.store.saved.get(id ?? "");
  if (!object) return createElement("span", { class: "thumbnail" }, createIcon("scan"));
  // Crops are cached by URL, so the URL must change with the geometry but not with the class.
  const cacheKey = cacheKeysByGeometry.get(object.geometry) ?? `v${object.version}`;
  cacheKeysByGeometry.set(object.geometry, cacheKey);
  const src = `/api/photos/${editor.photo.id}/objects/${id}/crop/?outline=${cacheKey}`;
  return createElement("img", { class: "thumbnail", loading: "lazy", alt: "", src });
}
