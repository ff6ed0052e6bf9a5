// The project's classes, which its owner may change while a photo is open.
import { callApi } from "../../app/api.js";

/** @import { Editor } from "../editor.js" */
/** @import { LabelClass } from "../types.js" */

/** @param {Editor} editor */
const getClassesUrl = ({ page }) => `/api/projects/${encodeURIComponent(page.project.slug)}/classes/`;

/**
 * Reloads the classes when the tab becomes visible, and when an object has an unknown class id.
 * @param {Editor} editor
 */
export function watchClasses(editor) {
  document.addEventListener("visibilitychange", () => document.hidden || reloadClasses(editor));
  editor.store.on("change", ({ ids }) => {
    const used = /** @type {string[]} */ (ids).map((id) => editor.store.objects.get(id)?.class ?? null);
    if (used.some((id) => id !== null && !editor.classes.has(id))) reloadClasses(editor);
  });
}

/**
 * Fetches the project's classes. Keeps the current ones if the request fails.
 * @param {Editor} editor
 */
export async function reloadClasses(editor) {
  const classes = await callApi("GET", getClassesUrl(editor)).catch(() => null);
  if (classes && JSON.stringify(classes) !== JSON.stringify([...editor.classes.values()])) editor.setClasses(classes);
}

/** @type {(editor: Editor, name: string) => Promise<number>} */
export async function createClass(editor, name) {
  /** @type {LabelClass} */
  const created = await callApi("POST", getClassesUrl(editor), { name });
  editor.setClasses([...editor.classes.values(), created]);
  return created.id;
}
