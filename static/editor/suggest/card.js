// The card of the current check: its reason, and the actions that resolve it.
import { createElement } from "../../app/dom.js";
import { createClassSwatch, createKeyLabel } from "../ui/controls.js";

/** @import { Editor } from "../editor.js" */
/** @import { CheckNavigator } from "./navigator.js" */
/** @import { Suggestions } from "./suggestions.js" */

/** @type {(editor: Editor, suggestions: Suggestions, checkNavigator: CheckNavigator) => {element: HTMLElement, render: () => void}} */
export function createCheckCard(editor, suggestions, checkNavigator) {
  const description = createElement("div", { class: "about", "aria-live": "polite" });
  const choices = createElement("div", { class: "choices" });
  const element = createElement("section", { class: "check-card", "aria-label": "This check" }, description, choices);

  /** @type {(command: string, label: string, className?: string) => HTMLElement} */
  function createChoiceButton(command, label, className = "small") {
    const button = editor.commands.createButton(command, { label, className });
    button.replaceChildren(createElement("span", { class: "name" }, label));
    button.append(createKeyLabel(editor.commands.all.get(command)?.keys?.[0] ?? ""));
    return Object.assign(button, { id: `choice-${command}` });
  }

  let renderedState = "";
  function renderCard() {
    const check = checkNavigator.current;
    element.hidden = !check;
    element.dataset.check = check?.key ?? "";
    if (!check) return;
    const object = editor.objects.get(check.objects[0]?.id);
    const labelClass = editor.getClass(object?.class ?? suggestions.suggested.get(object?.id ?? "") ?? null);
    const name = `${labelClass?.name ?? "Unnamed"}${labelClass && !object?.class ? " (suggested)" : ""}`;
    // Skip unchanged content, so that screen readers do not repeat it.
    const state = JSON.stringify([check.key, check.reason, check.fix?.label, name, editor.readOnly]);
    if (state === renderedState) return;
    renderedState = state;
    const classLabel = createElement(
      "span",
      { class: "now muted" },
      createClassSwatch(labelClass),
      createElement("span", { class: "name" }, name),
    );
    description.replaceChildren(
      createElement("header", {}, createElement("h2", {}, check.title), object && classLabel),
      createElement("p", {}, check.reason),
    );
    choices.hidden = Boolean(editor.readOnly);
    choices.replaceChildren(
      ...(check.fix ? [createChoiceButton("fix-check", check.fix.label, "small primary fix")] : []),
      ...(object ? [createChoiceButton("name", "Name it…"), createChoiceButton("not-a-seed", "Not a seed")] : []),
      createChoiceButton("dismiss-check", "Dismiss for good", "small fix"),
    );
  }
  return { element, render: renderCard };
}
