// Reusable controls for the editor's panels, bars and dialogs.
import { createElement, createIcon, createSwatch } from "../../app/dom.js";
import { getKeyNames } from "./keys.js";

/** @import { LabelClass } from "../types.js" */

/** @param {URL} url */
export function addStylesheet(url) {
  document.head.append(createElement("link", { rel: "stylesheet", href: url.href }));
}

/**
 * Returns a swatch in the colour of `labelClass`, or a dashed ring if it is undefined.
 * @param {Pick<LabelClass, "colour"> | undefined} labelClass
 */
export const createClassSwatch = (labelClass) =>
  labelClass ? createSwatch(labelClass.colour) : createElement("span", { class: "swatch unnamed" });

/** @param {string} shortcut */
export const createKeyLabel = (shortcut) =>
  createElement("span", { class: "keys" }, ...getKeyNames(shortcut).map((cap) => createElement("kbd", {}, cap)));

/**
 * Returns a labelled range input as `row`, and its setter.
 * @param {string} label
 * @param {{min: number, max: number, step: number, text?: (value: number) => string}} range
 * @param {(value: number) => void} onInput
 */
export function createSlider(label, { min, max, step, text = (value) => `${Math.round(value * 100)}%` }, onInput) {
  const input = createElement("input", { type: "range", min: `${min}`, max: `${max}`, step: `${step}` });
  const output = createElement("span", { class: "reading", "aria-hidden": "true" });
  input.addEventListener("input", () => onInput(input.valueAsNumber));
  return {
    row: createElement("label", { class: "slider" }, createElement("span", {}, label), input, output),
    /** @param {number} value */
    set(value) {
      input.valueAsNumber = value;
      output.textContent = text(value);
    },
  };
}

/**
 * Returns a labelled select as `row`, and its setter.
 * @param {string} label
 * @param {Record<string, string>} choices Labels by value.
 * @param {(value: string) => void} onChange
 */
export function createSelect(label, choices, onChange) {
  const select = createElement(
    "select",
    {},
    ...Object.entries(choices).map(([value, name]) => new Option(name, value)),
  );
  select.addEventListener("change", () => onChange(select.value));
  return {
    row: createElement("label", { class: "chooser" }, createElement("span", {}, label), select),
    /** @param {string} value */
    set: (value) => void (select.value = value),
  };
}

/**
 * Opens a modal dialog that closes on Escape, its close button or a backdrop click, and is then removed.
 * @param {string} title
 * @param {string} className
 * @param {Node[]} content
 */
export function openModal(title, className, ...content) {
  const close = createElement(
    "button",
    { type: "button", class: "quiet square", "aria-label": "Close" },
    createIcon("x"),
  );
  const header = createElement("div", { class: "modal-heading" }, createElement("h2", {}, title), close);
  const dialog = createElement("dialog", { class: `modal ${className}`, "aria-label": title }, header, ...content);
  close.addEventListener("click", () => dialog.close());
  dialog.addEventListener("pointerdown", ({ target }) => target === dialog && dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
