// The list of classes that are on this photo or have a hotkey, with counts, suggestions and visibility toggles.
import { createElement, createIcon } from "../../app/dom.js";
import { createClassSwatch, createKeyLabel } from "./controls.js";
import { countSuggestions, createSuggestionToggle } from "./suggestion-filter.js";

/** @import { Editor } from "../editor.js" */

/**
 * @param {Editor} editor
 * @returns {{list: HTMLElement, render: () => void}}
 */
export function createClassCounts(editor) {
  const list = createElement("ul", { class: "class-counts", "aria-label": "Classes" });
  /** @type {Map<number | null, ReturnType<typeof createClassRow>>} */
  const rows = new Map();
  editor.on("classes", () => rows.clear());

  function renderRows() {
    /** @type {Map<number | null, number>} */
    const counts = new Map();
    for (const object of editor.objects.values()) counts.set(object.class, (counts.get(object.class) ?? 0) + 1);
    const { hiddenClasses } = editor.scene.filter;
    const suggestionCounts = countSuggestions(editor);
    const ids = getRowOrder(editor, new Set([...counts.keys(), ...suggestionCounts.keys()]));
    const items = ids.map((id) => {
      const row = rows.get(id) ?? createClassRow(editor, id);
      rows.set(id, row);
      row.count.textContent = (counts.get(id) ?? 0).toLocaleString("en");
      row.hide.ariaPressed = String(hiddenClasses.has(id));
      row.showSuggestionCount(id === null ? undefined : suggestionCounts.get(id));
      return row.item;
    });
    // Replacing rows resets the keyboard focus, so it is done only when the classes differ.
    if (items.length !== list.children.length || items.some((item, index) => item !== list.children[index])) {
      list.replaceChildren(...items);
    }
  }

  return { list, render: renderRows };
}

/**
 * Returns the class ids in row order: unnamed, ignored (debris is needed on every photo), the other present classes,
 * then absent classes with a hotkey.
 * @param {Editor} editor
 * @param {Set<number | null>} presentIds
 */
function getRowOrder(editor, presentIds) {
  const classes = [...editor.classes.values()];
  const present = classes.filter(({ id }) => presentIds.has(id)).sort((a, b) => Number(b.ignored) - Number(a.ignored));
  const absent = classes.filter(({ id, hotkey }) => hotkey && !presentIds.has(id));
  return [...(presentIds.has(null) ? [null] : []), ...[...present, ...absent].map(({ id }) => id)];
}

/**
 * @param {Editor} editor
 * @param {number | null} id
 */
function createClassRow(editor, id) {
  const labelClass = editor.getClass(id);
  const name = labelClass?.name ?? "Unnamed";
  const count = createElement("span", { class: "figure" });
  const hide = createElement(
    "button",
    { type: "button", class: "quiet square hide-class", "aria-label": `Hide ${name}` },
    createIcon("eye"),
    createIcon("eye-off"),
  );
  const isolateButton = createElement(
    "button",
    { type: "button", class: "class-name" },
    createClassSwatch(labelClass),
    createElement("span", { class: "name" }, name),
  );
  if (labelClass?.quarantine) isolateButton.append(createIcon("triangle-alert"));
  if (labelClass?.hotkey) isolateButton.append(createKeyLabel(labelClass.hotkey));
  isolateButton.append(count);
  isolateButton.dataset.tip = "Show only this class";
  hide.dataset.tip = "Hide or show this class";

  hide.addEventListener("click", () => {
    const hiddenClasses = new Set(editor.scene.filter.hiddenClasses);
    if (!hiddenClasses.delete(id)) hiddenClasses.add(id);
    editor.setFilter({ hiddenClasses });
  });
  isolateButton.addEventListener("click", () => {
    const others = [null, ...editor.classes.keys()].filter((other) => other !== id);
    const isIsolated = others.every((other) => editor.scene.filter.hiddenClasses.has(other));
    editor.setFilter({ hiddenClasses: new Set(isIsolated ? [] : others), suggestedClass: null });
  });

  const toggle = id === null ? undefined : createSuggestionToggle(editor, id);
  /** @param {number | undefined} suggestionCount */
  function showSuggestionCount(suggestionCount) {
    if (!toggle) return;
    toggle.button.hidden = suggestionCount === undefined;
    toggle.button.textContent = `+${suggestionCount?.toLocaleString("en")}?`;
    toggle.update(suggestionCount ?? 0);
  }
  return { item: createElement("li", {}, isolateButton, toggle?.button, hide), count, hide, showSuggestionCount };
}
