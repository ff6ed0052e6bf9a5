// Previews a recipe's detections in the viewport instead of the photo's objects. Nothing is stored.
import { callApi } from "../../app/api.js";
import { createElement, formatCount } from "../../app/dom.js";
import { STYLES } from "../view/painter.js";

/** @import { Editor } from "../editor.js" */
/** @import { Box } from "../geometry/measure.js" */
/** @import { PhotoObject } from "../store/types.js" */
/** @import { Choice } from "./form.js" */
/** @typedef {{geometry: string, name: string | null, score: number | null}} Detection */

export class Preview {
  element = createElement("div", { class: "notice stack", role: "status", hidden: true });
  /** @type {{box: Box, request: AbortController, isShown?: boolean} | undefined} */
  #current;
  #editor;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    editor.renderer.addLayer(
      (painter) => this.#current && painter.drawBox(this.#current.box, { ...STYLES.region, opacity: 0 }),
    );
    editor.commands.add({
      id: "prelabel-close",
      title: "Close the preview",
      group: "Pre-labels",
      keys: ["escape"],
      enabled: () => this.#current !== undefined && editor.tools.current.id !== "pick",
      run: () => this.close(),
    });
  }

  /** @param {Choice} choice */
  async show(choice) {
    const editor = this.#editor;
    this.close();
    const current = { box: editor.view.box, request: new AbortController() };
    const { signal } = current.request;
    this.#current = current;
    this.#showStatus("Outlining the visible region…", "Cancel", createElement("progress", { "aria-label": "Preview" }));
    try {
      const url = `/api/photos/${editor.photo.id}/prelabel/preview/`;
      /** @type {{objects: Detection[]}} */
      const { objects } = await callApi("POST", url, { ...choice, box: current.box }, { signal });
      const previewObjects = objects.map((detection, index) => this.#toPhotoObject(detection, `preview-${index}`));
      editor.setPreview(
        new Map(previewObjects.map((object) => [object.id, object])),
        "This is a preview. Esc goes back.",
      );
      this.#current = { ...current, isShown: true };
      this.#showStatus(`The preview has ${formatCount(objects.length, "object")}. Nothing is stored.`, "Close");
    } catch (error) {
      if (signal.aborted) return;
      this.close();
      throw error;
    }
  }

  close() {
    this.#current?.request.abort();
    if (this.#current?.isShown) this.#editor.setPreview(null);
    this.#current = undefined;
    this.element.hidden = true;
    this.#editor.refresh();
  }

  /**
   * @param {string} text
   * @param {string} action
   * @param {Node[]} extra
   */
  #showStatus(text, action, ...extra) {
    const button = createElement("button", { type: "button", class: "small", onclick: () => this.close() }, action);
    this.element.replaceChildren(createElement("div", { class: "status" }, text, button), ...extra);
    this.element.hidden = false;
    this.#editor.refresh();
  }

  /**
   * @param {Detection} detection
   * @param {string} id
   * @returns {PhotoObject}
   */
  #toPhotoObject({ geometry, name, score }, id) {
    const labelClass = [...this.#editor.classes.values()].find((it) => it.name.toLowerCase() === name?.toLowerCase());
    const untouched = { outline_touched: false, confirmed: false, deleted: false };
    const named_by = labelClass ? "model" : "";
    return { id, version: 1, geometry, score, class: labelClass?.id ?? null, origin: "model", named_by, ...untouched };
  }
}
