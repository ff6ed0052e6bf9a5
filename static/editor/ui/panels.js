// The tabs of the side panel.
import { createElement, createIcon, getElement } from "../../app/dom.js";
import { getKeyNames } from "./keys.js";

/** @import { Editor } from "../editor.js" */

/**
 * @typedef {object} Panel
 * @property {string} id
 * @property {string} title
 * @property {string} icon
 * @property {Node} content
 * @property {string[]} [keys]
 * @property {() => void} [onShow]
 */

export class Panels {
  current = "";
  /** @type {Map<string, {tab: HTMLElement, body: HTMLElement, onShow?: () => void}>} */
  #panels = new Map();
  #editor;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    getElement("tabs").addEventListener("keydown", (/** @type {KeyboardEvent} */ { key }) => {
      const ids = [...this.#panels.keys()];
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (!step) return;
      this.show(ids.at((ids.indexOf(this.current) + step) % ids.length) ?? "");
      this.#panels.get(this.current)?.tab.focus();
    });
  }

  /** @param {Panel} panel */
  add({ id, title, icon: iconName, content, keys, onShow }) {
    const show = () => this.show(id);
    const badge = createElement("span", { class: "tab-badge" });
    const tab = createElement("button", {
      type: "button",
      role: "tab",
      id: `tab-${id}`,
      "aria-label": title,
      onclick: show,
    });
    tab.append(createIcon(iconName), createElement("span", { class: "tab-title" }, title), badge);
    Object.assign(tab.dataset, { tip: title, keys: keys ? getKeyNames(keys[0]).join(" ") : "" });
    const body = createElement("div", { role: "tabpanel", id: `panel-${id}`, "aria-label": title }, content);
    getElement("tabs").append(tab);
    getElement("panels").append(body);
    this.#panels.set(id, { tab, body, onShow });
    if (keys) this.#editor.commands.add({ id: `panel-${id}`, title, keys, group: "Panels", run: show });
    this.#activateTab(this.current || id);
    return {
      show,
      isShown: () => this.current === id,
      /** @param {number | string} value 0 and "" hide it. */
      setBadge: (value) => void (badge.textContent = value ? String(value) : ""),
    };
  }

  /** @param {string} id */
  show(id) {
    this.#activateTab(id);
    this.#panels.get(id)?.onShow?.();
  }

  /** @param {string} id */
  #activateTab(id) {
    this.current = id;
    for (const [other, { tab, body }] of this.#panels) {
      body.hidden = other !== id;
      tab.ariaSelected = String(other === id);
      tab.tabIndex = other === id ? 0 : -1;
    }
  }
}
