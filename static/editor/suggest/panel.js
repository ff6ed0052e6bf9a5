// The Checks tab: suggestions, the current check, the list of checks and the reviewer's sample.
import { createElement, createIcon, formatCount } from "../../app/dom.js";
import { createClassSwatch, createKeyLabel } from "../ui/controls.js";
import { countSuggestions, createSuggestionToggle } from "../ui/suggestion-filter.js";
import { createCheckCard } from "./card.js";
import { getAcceptableObjects } from "./classification.js";
import { createSampleSection, createThumbnail } from "./sample.js";

/** @import { Editor } from "../editor.js" */
/** @import { CheckNavigator } from "./navigator.js" */
/** @import { Check, Suggestions } from "./suggestions.js" */

const MAX_LISTED_CHECKS = 50;
const RENDER_DELAY_MS = 60;

/** @type {(editor: Editor, suggestions: Suggestions, checkNavigator: CheckNavigator) => void} */
export function installPanel(editor, suggestions, checkNavigator) {
  const { commands } = editor;
  const accept = commands.createButton("accept-suggestions", { label: "Accept", className: "accept-suggestions" });
  editor.slots.header.prepend(accept);
  const parts = [
    createSuggestionsSection(editor, suggestions, accept),
    createListSection(editor, suggestions, checkNavigator),
  ];
  const [card, sample] = [
    createCheckCard(editor, suggestions, checkNavigator),
    createSampleSection(editor, suggestions),
  ];
  const content = createElement(
    "div",
    { class: "checks-panel" },
    card.element,
    ...[...parts, sample].map((it) => it.element),
  );
  const panel = editor.panels.add({
    id: "checks",
    title: "Checks",
    icon: "list-checks",
    keys: ["alt+4"],
    content,
    onShow: () => renderPanel(),
  });

  let timer = 0;
  function renderPanel() {
    timer = 0;
    const focused = content.contains(document.activeElement) ? document.activeElement?.id : "";
    // The first part also has a button in the header.
    for (const part of panel.isShown() ? [card, ...parts, sample] : [parts[0]]) part.render();
    if (focused) document.getElementById(focused)?.focus();
    panel.setBadge(suggestions.checks.length);
  }
  const scheduleRender = () => void (timer ||= setTimeout(renderPanel, RENDER_DELAY_MS));
  for (const type of ["objects", "filter", "classes", "lock", "photo"]) editor.on(type, scheduleRender);
  suggestions.on("change", scheduleRender);
  checkNavigator.on("change", renderPanel);
  checkNavigator.on("visit", panel.show);
  renderPanel();
  if (editor.photo.state === "in_review" && !editor.readOnly) panel.show();
}

/** @type {(editor: Editor, suggestions: Suggestions, headerButton: HTMLElement) => {element: HTMLElement, render: () => void}} */
function createSuggestionsSection(editor, suggestions, headerButton) {
  const element = createElement("section", { class: "suggestions", "aria-label": "Suggestions" });
  const accept = editor.commands.createButton("accept-suggestions", { label: "Accept", className: "small" });
  const acceptKey = accept.appendChild(createKeyLabel("shift+x"));
  const retry = createElement(
    "button",
    { class: "small", onclick: () => editor.runAction(() => suggestions.recompute()) },
    "Try again",
  );

  /** @type {(entry: [classId: number, count: number]) => HTMLElement} */
  function createRow([classId, count]) {
    const labelClass = editor.getClass(classId);
    const name = createElement("span", { class: "name" }, labelClass?.name);
    const countLabel = createElement("span", { class: "figure" }, count.toLocaleString("en"));
    const toggle = createSuggestionToggle(
      editor,
      classId,
      createClassSwatch(labelClass),
      name,
      countLabel,
      createIcon("funnel"),
    );
    toggle.button.id = `suggested-${classId}`;
    toggle.update(count);
    return createElement("li", {}, toggle.button);
  }

  /** @type {(classId: number) => number} Ignored classes come first, as in the Objects tab. */
  const getRank = (classId) => (editor.getClass(classId)?.ignored ? 0 : 1);

  function renderSection() {
    const objects = getAcceptableObjects(editor, suggestions);
    const rows = [...countSuggestions(editor)]
      .sort((a, b) => getRank(a[0]) - getRank(b[0]) || b[1] - a[1])
      .map(createRow);
    const label = `Accept ${objects.length.toLocaleString("en")}`;
    headerButton.hidden = !objects.length || Boolean(editor.readOnly);
    headerButton.lastChild?.replaceWith(label);
    accept.hidden = !objects.length;
    acceptKey.previousSibling?.replaceWith(label);
    const note = getStatusNote(editor, suggestions);
    element.replaceChildren(
      ...(rows.length
        ? [createElement("header", {}, createElement("h2", {}, "Suggested"), accept), createElement("ul", {}, ...rows)]
        : []),
      ...(note ? [createElement("p", { class: suggestions.failure ? "notice" : "muted" }, note)] : []),
      ...(suggestions.failure && editor.page.role !== "viewer" ? [retry] : []),
    );
  }
  return { element, render: renderSection };
}

/** @type {(editor: Editor, suggestions: Suggestions) => string} */
function getStatusNote(editor, { failure, waiting, suggested }) {
  if (failure) return `The objects could not be compared, so unknown seeds are not pointed out. ${failure}`;
  if (waiting) return `Comparing ${formatCount(waiting, "object")}…`;
  const hasNoExamples = !suggested.size && editor.objects.size && [...editor.objects.values()].every((it) => !it.class);
  return hasNoExamples ? "Name one object of each kind, and classes are suggested for the others." : "";
}

/** @type {(editor: Editor, suggestions: Suggestions, checkNavigator: CheckNavigator) => {element: HTMLElement, render: () => void}} */
function createListSection(editor, suggestions, checkNavigator) {
  const { commands } = editor;
  const [heading, list, note] = [
    createElement("h2"),
    createElement("ol", { class: "check-list" }),
    createElement("p", { class: "muted" }),
  ];
  const next = commands.createButton("next-check", { label: "Next", className: "small" });
  next.append(createKeyLabel("g"));
  const undoDismissal = () => editor.runAction(() => checkNavigator.undoDismissal());
  const undo = createElement(
    "button",
    { type: "button", class: "quiet small", onclick: undoDismissal },
    "Take the last dismissal back",
  );
  const header = createElement("header", {}, heading, commands.createButton("previous-check"), next);

  /** @param {Check} check */
  function createCheckRow(check) {
    const isCurrent = check.key === checkNavigator.current?.key;
    const attributes = {
      type: "button",
      id: check.key,
      "aria-current": isCurrent,
      onclick: () => checkNavigator.goToCheck(check),
    };
    const text = createElement(
      "span",
      {},
      createElement("strong", {}, check.title),
      createElement("small", { class: "muted" }, check.reason),
    );
    return createElement(
      "li",
      { class: check.kind },
      createElement("button", attributes, createThumbnail(editor, check.objects[0]?.id), text),
    );
  }

  function renderSection() {
    const { checks, isLoaded, waiting } = suggestions;
    heading.textContent = checks.length ? formatCount(checks.length, "open check") : "Checks";
    list.replaceChildren(...checks.slice(0, MAX_LISTED_CHECKS).map(createCheckRow));
    if (checks.length > MAX_LISTED_CHECKS) note.textContent = `And ${checks.length - MAX_LISTED_CHECKS} more.`;
    else if (checks.length || waiting || !isLoaded) note.textContent = "";
    else note.textContent = editor.objects.size ? "No checks are open." : "Checks appear once the photo has objects.";
    undo.hidden = !checkNavigator.lastDismissed || Boolean(editor.readOnly);
  }
  return {
    element: createElement("section", { "aria-label": "Open checks" }, header, list, note, undo),
    render: renderSection,
  };
}
