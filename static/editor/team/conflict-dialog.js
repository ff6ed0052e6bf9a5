// The dialog for rejected edits. It is non-modal and neither takes the focus nor pans, so it never interrupts drawing.
import { callApi } from "../../app/api.js";
import { createElement, createIcon, formatCount, getElement } from "../../app/dom.js";
import { findConflicts, getConflictKey, resolveConflict } from "../store/conflicts.js";
import { createQuarantineWarnings, createVersionFigure, drawVersion, getConflictBox } from "./versions.js";

/** @import { Editor } from "../editor.js" */
/** @import { Conflict, ConflictingObject } from "../store/conflicts.js" */
/** @import { Side } from "./versions.js" */

/** @type {Side[]} */
const SIDES = ["mine", "theirs"];

/**
 * @param {Editor} editor
 * @returns {() => void} opens the dialog, and gives it the focus
 */
export function installConflictDialog(editor) {
  const dialog = new ConflictDialog(editor);
  const openDialog = () => dialog.focus();
  editor.commands.add({
    id: "disputes",
    title: "Decide about changes that were not saved",
    group: "Team",
    keys: ["shift+y"],
    enabled: () => editor.session.status.refused > 0,
    run: openDialog,
  });
  return openDialog;
}

/** @type {(text: string, onclick: () => void, className?: string) => HTMLElement} */
const createButton = (text, onclick, className = "") =>
  createElement("button", { type: "button", class: className, onclick }, text);

/** Returns a key that ties a choice to the two displayed versions. @param {ConflictingObject} conflicting */
const getChoiceKey = ({ id, mine, theirs }) => `${id} ${mine.version} ${theirs.version}`;

class ConflictDialog {
  #dialog = createElement("dialog", { class: "dispute", tabindex: -1 });
  /** @type {Map<string, Side>} */
  #choices = new Map();
  /** @type {ConflictingObject | undefined} */
  #displayed;
  #renderedKey = "";
  #editor;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    getElement("surface").after(this.#dialog);
    this.#dialog.addEventListener("keydown", (event) => event.key === "Escape" && this.#closeDialog());
    editor.renderer.addLayer((painter) => {
      if (!this.#displayed) return;
      drawVersion(painter, this.#displayed, "theirs");
      drawVersion(painter, this.#displayed, "mine");
    });
    // Deferred, so that a conflict resolution in progress completes first.
    const scheduleUpdate = () => queueMicrotask(() => this.#renderIfChanged());
    editor.session.on("revision", scheduleUpdate);
    editor.store.queue.on("change", scheduleUpdate);
    scheduleUpdate();
  }

  focus() {
    this.#renderDialog();
    this.#dialog.focus();
  }

  #renderIfChanged() {
    const key = findConflicts(this.#editor.store).map(getConflictKey).join();
    if (key !== this.#renderedKey) this.#renderDialog();
    this.#renderedKey = key;
  }

  #closeDialog() {
    if (this.#dialog.contains(document.activeElement)) this.#editor.input.focus();
    this.#dialog.open = false;
    this.#editor.refresh();
  }

  #renderDialog() {
    const conflicts = findConflicts(this.#editor.store);
    const undecided = conflicts
      .flatMap(({ conflicting }) => conflicting)
      .filter((it) => !this.#choices.has(getChoiceKey(it)));
    this.#displayed = undecided[0];
    if (!conflicts.length) return this.#closeDialog();
    const [title, ...content] = undecided.length
      ? this.#createChoiceContent(conflicts, undecided)
      : this.#createRejectionContent(conflicts);
    const closeButton = createElement(
      "button",
      { type: "button", class: "quiet square", "aria-label": "Decide later" },
      createIcon("x"),
    );
    closeButton.addEventListener("click", () => this.#closeDialog());
    const hadFocus = this.#dialog.contains(document.activeElement);
    const heading = createElement("div", { class: "row" }, createElement("h2", {}, title), closeButton);
    Object.assign(this.#dialog, { ariaLabel: title, open: true }).replaceChildren(heading, ...content);
    if (hadFocus) this.#dialog.focus();
    this.#editor.refresh();
  }

  /** @type {(conflicts: Conflict[], undecided: ConflictingObject[]) => [string, ...Node[]]} */
  #createChoiceContent(conflicts, undecided) {
    const [editor, [conflicting]] = [this.#editor, undecided];
    /** @type {(objects: ConflictingObject[], side: Side) => () => void} */
    const createChoiceHandler = (objects, side) => () => this.#recordChoice(conflicts, objects, side);
    const theirName = new Text("Theirs");
    callApi("GET", `/api/photos/${editor.photo.id}/history/?object=${conflicting.id}&page_size=1`).then(
      ({ results: [last] }) =>
        (theirName.data = `Theirs: ${last.origin === "model" ? "a model" : (last.author ?? "an import")}`),
      () => {}, // The author's name is optional.
    );
    const grid = createElement(
      "div",
      { class: "versions" },
      createVersionFigure(editor, conflicting, "mine", new Text("Yours")),
      createVersionFigure(editor, conflicting, "theirs", theirName),
      createButton("Keep mine", createChoiceHandler([conflicting], "mine")),
      createButton("Keep theirs", createChoiceHandler([conflicting], "theirs")),
    );
    if (undecided.length > 1) {
      grid.append(
        createButton(`Mine for all ${undecided.length}`, createChoiceHandler(undecided, "mine")),
        createButton(`Theirs for all ${undecided.length}`, createChoiceHandler(undecided, "theirs")),
      );
    }
    const showButton = createButton(
      "Show it on the photo",
      () => editor.view.zoomToBox(getConflictBox(conflicting)),
      "quiet small",
    );
    const title = `Someone else changed ${undecided.length > 1 ? `${undecided.length} objects` : "this object"} first`;
    const warnings = SIDES.flatMap((side) => createQuarantineWarnings(editor, undecided, side));
    return [title, ...warnings, grid, showButton];
  }

  /** @type {(conflicts: Conflict[], objects: ConflictingObject[], side: Side) => void} */
  #recordChoice(conflicts, objects, side) {
    for (const conflicting of objects) this.#choices.set(getChoiceKey(conflicting), side);
    for (const conflict of conflicts) {
      const { conflicting } = conflict;
      if (conflicting.length && conflicting.every((it) => this.#choices.has(getChoiceKey(it))))
        this.#resolveConflict(conflict);
    }
    this.#renderDialog();
  }

  /** @type {(conflict: Conflict, discard?: Conflict["edits"]) => void} */
  #resolveConflict(conflict, discard) {
    const theirs = conflict.conflicting
      .filter((it) => this.#choices.get(getChoiceKey(it)) === "theirs")
      .map(({ id }) => id);
    for (const conflicting of conflict.conflicting) this.#choices.delete(getChoiceKey(conflicting));
    resolveConflict(this.#editor.store, conflict, { theirs, discard });
  }

  /** @type {(conflicts: Conflict[]) => [string, ...Node[]]} */
  #createRejectionContent(conflicts) {
    const { code, detail } = conflicts[0].refusal;
    const sameReason = conflicts.filter(({ refusal }) => refusal.detail === detail);
    // Discard only the invalid edit: the edits that it blocks may be valid.
    /** @param {Conflict} conflict */
    const getRejectedEdits = ({ edits }) => (["invalid", "failed"].includes(code) ? edits.slice(0, 1) : edits);
    const count = formatCount(sameReason.flatMap(getRejectedEdits).length, "change");
    const retryEdits = () => sameReason.forEach((conflict) => this.#resolveConflict(conflict));
    const discardEdits = () =>
      sameReason.forEach((conflict) => this.#resolveConflict(conflict, getRejectedEdits(conflict)));
    const revealObject = () => sameReason[0].edits[0].changes.some(({ object }) => this.#editor.goToObject(object));
    return [
      `${count} could not be saved`,
      createElement("p", {}, detail),
      createElement("p", {}, "Your work is kept in this browser until you decide."),
      createElement(
        "div",
        { class: "versions" },
        createButton("Try again", retryEdits),
        createButton(`Discard ${count}`, discardEdits, "danger"),
      ),
      createButton("Show it on the photo", revealObject, "quiet small"),
    ];
  }
}
