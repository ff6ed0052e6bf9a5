// The dialogs for keyboard shortcuts and the project's labeling instructions.
import { createElement } from "../../app/dom.js";
import { createKeyLabel, openModal } from "./controls.js";
import { getShortcuts } from "./keys.js";

/** @import { Editor } from "../editor.js" */
/** @import { Command } from "./commands.js" */

const FIRST_GROUPS = ["Tools", "Drawing", "Objects", "Seeing", "Moving about"];

/** @param {Editor} editor */
export function addHelpCommands(editor) {
  editor.commands.addGroup("Panels", [
    {
      id: "instructions",
      title: "Labeling instructions",
      icon: "book-open",
      keys: ["i"],
      run: () => showInstructions(editor),
    },
    { id: "shortcuts", title: "Keyboard shortcuts", icon: "keyboard", keys: ["?"], run: () => showShortcuts(editor) },
  ]);
}

/** @param {Editor} editor */
function showInstructions({ page }) {
  const text = page.project.instructions.trim() || "None yet. The project's owner can write them in its settings.";
  openHelpDialog("Labeling instructions", "i", createElement("div", { class: "instructions" }, text));
}

/** @param {Editor} editor */
function showShortcuts({ commands }) {
  const listed = [...commands.all.values()].filter(({ keys }) => keys?.length);
  const sections = [...new Set([...FIRST_GROUPS, ...listed.map(({ group }) => group)])].map((title) => {
    const rows = listed.filter(({ group }) => group === title).map(createShortcutRow);
    return createElement("section", {}, createElement("h3", {}, title), createElement("dl", {}, ...rows));
  });
  openHelpDialog(
    "Keyboard shortcuts",
    "?",
    createElement("div", { class: "shortcuts" }, createElement("div", {}, ...sections)),
  );
}

/** @param {Command} command */
function createShortcutRow({ title, keys = [] }) {
  const labels =
    keys.length > 4 ? [createKeyLabel(keys[0]), "…", createKeyLabel(keys[keys.length - 1])] : keys.map(createKeyLabel);
  return createElement("div", {}, createElement("dt", {}, title), createElement("dd", {}, ...labels));
}

/**
 * Opens `content` in a modal dialog that `shortcut` also closes.
 * @type {(title: string, shortcut: string, content: HTMLElement) => void}
 */
function openHelpDialog(title, shortcut, content) {
  Object.assign(content, { tabIndex: 0, autofocus: true });
  const dialog = openModal(title, "reading", content);
  dialog.addEventListener("keydown", (event) => {
    if (!getShortcuts(event).includes(shortcut)) return;
    event.preventDefault();
    dialog.close();
  });
}
