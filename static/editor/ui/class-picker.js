// A searchable class picker that shows each class's reference pictures and notes.
import { createElement, createIcon } from "../../app/dom.js";
import { createClass, reloadClasses } from "../actions/classes.js";
import { searchClasses } from "./class-search.js";
import { createClassSwatch, createKeyLabel, openModal } from "./controls.js";

/** @import { Editor } from "../editor.js" */
/** @import { LabelClass } from "../types.js" */
/** @typedef {{label: string, labelClass?: LabelClass, isNew?: boolean, choose: () => number | null | Promise<number>}} Choice */

/**
 * Opens the picker. Resolves with the class id, null for "unnamed", or undefined if the user closed it.
 * @param {Editor} editor
 * @param {string} title
 * @returns {Promise<number | null | undefined>}
 */
export function pickClass(editor, title, { offerUnnamed = true } = {}) {
  const search = createElement("input", {
    type: "text",
    role: "combobox",
    "aria-label": "Class",
    "aria-expanded": "true",
  });
  Object.assign(search, { autofocus: true, autocomplete: "off", maxLength: 100, placeholder: "Type a name" });
  search.setAttribute("aria-controls", "class-choices");
  const list = createElement("div", { id: "class-choices", role: "listbox", "aria-label": "Classes" });
  const details = createElement("div", { class: "class-details" });
  const dialog = openModal(title, "class-picker", search, list, details);
  /** @type {Choice[]} */
  let choices = [];
  let activeIndex = 0;

  /** @param {number} index */
  function highlightChoice(index) {
    activeIndex = index;
    for (const [other, row] of [...list.children].entries()) row.ariaSelected = String(other === index);
    list.children[index]?.scrollIntoView({ block: "nearest" });
    search.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
    details.replaceChildren(...createClassDetails(editor, choices[index]));
  }

  return new Promise((resolve) => {
    /** @param {Choice | undefined} choice */
    function selectChoice(choice) {
      if (!choice) return;
      // Resolve first, since the close handler resolves with undefined.
      resolve(choice.choose());
      dialog.close();
    }

    /** @param {string} [activeLabel] The label of the choice to keep highlighted. */
    function renderChoices(activeLabel) {
      choices = getChoices(editor, search.value.trim(), offerUnnamed);
      list.replaceChildren(
        ...choices.map((choice, index) =>
          Object.assign(createChoiceRow(choice), {
            id: `class-choice-${index}`,
            onclick: () => selectChoice(choice),
            onpointermove: () => index === activeIndex || highlightChoice(index),
          }),
        ),
      );
      highlightChoice(
        Math.max(
          0,
          choices.findIndex(({ label }) => label === activeLabel),
        ),
      );
    }

    search.addEventListener("input", () => renderChoices());
    search.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.isComposing || !(step || event.key === "Enter")) return;
      event.preventDefault();
      if (step) highlightChoice((activeIndex + step + choices.length) % choices.length);
      else selectChoice(choices[activeIndex]);
    });
    const stopListening = editor.on("classes", () => renderChoices(choices[activeIndex]?.label));
    dialog.addEventListener("close", () => {
      stopListening();
      resolve(undefined);
    });
    renderChoices();
    reloadClasses(editor);
  });
}

/** @type {(editor: Editor, text: string, offerUnnamed: boolean) => Choice[]} */
function getChoices(editor, text, offerUnnamed) {
  const matches = searchClasses([...editor.classes.values()], text);
  /** @type {Choice[]} */
  const choices = matches.map((labelClass) => ({ label: labelClass.name, labelClass, choose: () => labelClass.id }));
  if (offerUnnamed && editor.classes.size && "unnamed".startsWith(text.toLowerCase())) {
    choices.push({ label: "Unnamed", choose: () => null });
  }
  if (text && editor.page.role === "owner" && !matches.some(({ name }) => name.toLowerCase() === text.toLowerCase())) {
    choices.push({ label: `Create the class “${text}”`, isNew: true, choose: () => createClass(editor, text) });
  }
  return choices;
}

/** @param {Choice} choice */
const createChoiceRow = ({ label, labelClass, isNew }) =>
  createElement(
    "div",
    { role: "option" },
    isNew ? createIcon("plus") : createClassSwatch(labelClass),
    createElement("span", { class: "name" }, label, createElement("i", {}, labelClass?.scientific_name ?? "")),
    labelClass?.hotkey ? createKeyLabel(labelClass.hotkey) : "",
  );

/** @type {(editor: Editor, choice: Choice | undefined) => Node[]} */
function createClassDetails({ classes, page }, choice) {
  const labelClass = choice?.labelClass;
  if (!labelClass) {
    const instruction =
      page.role === "owner" ? "Type a name, such as “wheat”, to create one." : "Its owner can add them.";
    const note = classes.size ? "No class matches." : `This project has no classes yet. ${instruction}`;
    return choice ? [] : [createElement("p", { class: "panel-note" }, note)];
  }
  const { name, scientific_name, quarantine, ignored, notes, pictures } = labelClass;
  return [
    createElement("h3", {}, name),
    createElement("i", {}, scientific_name),
    ...(quarantine ? [createElement("p", { class: "quarantine-note" }, "Quarantine")] : []),
    ...(ignored ? [createElement("p", {}, "Counted apart, and not exported.")] : []),
    createElement(
      "div",
      { class: "pictures" },
      ...pictures.map(({ thumbnail }) => createElement("img", { src: thumbnail, alt: name })),
    ),
    createElement("p", { class: "notes" }, notes),
  ];
}
