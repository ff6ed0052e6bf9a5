// The registry of commands that keys and buttons run. Tooltips and the shortcut help are generated from it.
import { createElement, createIcon } from "../../app/dom.js";
import { UserError } from "../errors.js";
import { getKeyNames, getShortcuts } from "./keys.js";

/** @import { Editor } from "../editor.js" */

/**
 * @typedef {object} Command
 * @property {string} id
 * @property {string} title
 * @property {string} group Its heading in the shortcut help.
 * @property {(shortcut: string) => unknown} run Errors are shown to the user.
 * @property {string[]} [keys] As in keys.js. Of several enabled commands on one key, the one added last runs.
 * @property {string} [icon]
 * @property {boolean} [edits] Disabled while the photo is read-only.
 * @property {boolean} [repeats] Also runs on key auto-repeat.
 * @property {() => boolean} [enabled]
 * @property {() => boolean} [pressed] The state of a toggle button.
 * @property {() => void} [release] Runs on keyup.
 */

const TEXT_INPUT_SELECTOR =
  "textarea, select, [contenteditable], input:not([type=checkbox], [type=radio], [type=range])";
/** The keys that each kind of focused control handles natively. */
const NATIVE_KEYS = /** @type {const} */ ([
  ["button, a, summary, input", /^(Enter| )$/],
  ["input, [role=tab], [role=listbox]", /^(Arrow|Home|End|Page)/],
]);

export class Commands {
  /** @type {Map<string, Command>} */
  all = new Map();
  /** @type {Map<string, Command>} Keyed by `KeyboardEvent.code`. */
  #heldCommands = new Map();
  #editor;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    addEventListener("keydown", (event) => this.#onKeyDown(event));
    addEventListener("keyup", ({ code }) => this.#releaseKeys([code]));
    addEventListener("blur", () => this.#releaseKeys([...this.#heldCommands.keys()]));
    editor.on("refresh", () => {
      for (const button of document.querySelectorAll("button[data-command]")) this.#updateButtonState(button);
    });
  }

  /** @param {Command[]} commands */
  add(...commands) {
    for (const command of commands) this.all.set(command.id, command);
  }

  /**
   * @param {string} group
   * @param {Omit<Command, "group">[]} commands
   */
  addGroup(group, commands) {
    this.add(...commands.map((command) => ({ ...command, group })));
  }

  /** @param {string} id */
  run(id, shortcut = "") {
    const command = this.#getCommand(id);
    return this.#editor.runAction(() => {
      if (command.edits && this.#editor.readOnly) throw new UserError(this.#editor.readOnly);
      return command.enabled?.() === false ? undefined : command.run(shortcut);
    });
  }

  /**
   * Returns a button that runs command `id`, shows its shortcut in a tooltip and reflects its enabled state.
   * @param {string} id
   * @param {{label?: string, className?: string}} [options] Without a label it shows only the icon.
   */
  createButton(id, { label, className = label ? "" : "quiet square" } = {}) {
    const command = this.#getCommand(id);
    const button = createElement("button", { type: "button", class: className, onclick: () => this.run(id) });
    button.append(...(command.icon ? [createIcon(command.icon)] : []), label ?? "");
    if (!label) button.ariaLabel = command.title;
    const keys = command.keys?.length ? getKeyNames(command.keys[0]).join(" ") : "";
    Object.assign(button.dataset, { command: id, tip: command.title, keys });
    this.#updateButtonState(button);
    return button;
  }

  /** @param {string} id */
  #getCommand(id) {
    const command = this.all.get(id);
    if (!command) throw new Error(`There is no command ${id}.`);
    return command;
  }

  /** @param {Element} button */
  #updateButtonState(button) {
    const { edits, enabled, pressed } = this.#getCommand(button.getAttribute("data-command") ?? "");
    button.toggleAttribute("disabled", Boolean(edits && this.#editor.readOnly) || enabled?.() === false);
    if (pressed) button.ariaPressed = String(pressed());
  }

  /** @param {KeyboardEvent} event */
  #onKeyDown(event) {
    const { target, key } = event;
    if (event.defaultPrevented || !key || document.querySelector("dialog:modal")) return;
    if (target instanceof HTMLElement) {
      if (target.matches(TEXT_INPUT_SELECTOR)) return void (key === "Escape" && target.blur());
      const isUnmodified = !event.ctrlKey && !event.metaKey;
      if (isUnmodified && NATIVE_KEYS.some(([controls, keys]) => target.matches(controls) && keys.test(key))) return;
    }
    for (const shortcut of getShortcuts(event)) {
      const command = [...this.all.values()].findLast((it) => it.keys?.includes(shortcut) && it.enabled?.() !== false);
      if (!command) continue;
      event.preventDefault();
      if (command.release) this.#heldCommands.set(event.code, command);
      if (!event.repeat || command.repeats) this.run(command.id, shortcut);
      return;
    }
  }

  /** @param {string[]} codes */
  #releaseKeys(codes) {
    for (const code of codes) {
      this.#heldCommands.get(code)?.release?.();
      this.#heldCommands.delete(code);
    }
  }
}
