// The Tool interface, and the registry that tracks the active tool.

/** @import { Editor } from "../editor.js" */
/** @import { Point } from "../geometry/measure.js" */
/** @import { Painter } from "../view/painter.js" */

/**
 * `point` is in photo pixels. `secondary` is the right button, or a stylus's barrel button.
 * @typedef {{point: Point, screen: Point, shift: boolean, alt: boolean, secondary: boolean}} Pointer
 */

/** @typedef {{move: (pointer: Pointer) => void, end: () => unknown, cancel?: () => void}} Drag */

/**
 * @typedef {object} Tool
 * @property {string} id
 * @property {string} title
 * @property {() => string} getHint Returns the instruction for the status line.
 * @property {string} [icon]
 * @property {string[]} [keys]
 * @property {boolean} [edits] Disabled while the photo is read-only.
 * @property {boolean} [hovers] Highlights the object under the pointer.
 * @property {string} [cursor]
 * @property {Node[]} [options] Shown above the photo.
 * @property {() => boolean} [actOnSelection] Called before activation, which is skipped if it returns true.
 * @property {(pointer: Pointer) => unknown} [onClick]
 * @property {() => unknown} [onDoubleClick]
 * @property {(start: Pointer) => Drag | undefined} [startDrag] Returning undefined pans the view.
 * @property {() => boolean} [hasDraft] Whether it has an uncommitted draft. The next three apply only then.
 * @property {() => void | Promise<string[]>} [commitDraft] Commits the draft: on Enter, and on leaving the tool or the
 *   photo. An async one resolves with its objects' ids, since the selection can change meanwhile.
 * @property {() => void} [cancel] Discards the draft: on Escape.
 * @property {() => unknown} [undoStep] Undoes the last click: on Backspace and undo.
 * @property {() => void} [onDeactivate]
 * @property {(painter: Painter) => void} [drawOverlay]
 */

export class Toolbox {
  /** @type {Map<string, Tool>} */
  all = new Map();
  /** @type {Tool} */
  current = { id: "", title: "", getHint: () => "" };
  /** @type {Promise<unknown>} Commits that are waiting for a model's response. */
  #pendingCommits = Promise.resolve();
  #editor;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
  }

  get isBusy() {
    return this.current.hasDraft?.() ?? false;
  }

  /** @param {Tool} tool */
  add(tool) {
    const { id, title, icon, keys, edits } = tool;
    this.all.set(id, tool);
    const [run, pressed] = [() => tool.actOnSelection?.() || this.activate(id), () => this.current === tool];
    this.#editor.commands.add({ id, title, icon, keys, edits, group: "Tools", run, pressed });
  }

  /** @param {string | Tool} toolOrId A registered tool's id, or a temporary tool. */
  activate(toolOrId) {
    const tool = typeof toolOrId === "string" ? this.all.get(toolOrId) : toolOrId;
    if (!tool || tool === this.current) return;
    this.#editor.input.cancel();
    this.#editor.runAction(() => this.commitDraft());
    const previous = this.current;
    this.current = tool;
    previous.cancel?.();
    previous.onDeactivate?.();
    this.#editor.emit("tool");
    this.#editor.refresh();
  }

  /** Commits the active tool's draft, if it has one. */
  async commitDraft() {
    if (!this.isBusy || this.#editor.readOnly) return undefined;
    const result = this.current.commitDraft?.();
    this.#pendingCommits = Promise.allSettled([this.#pendingCommits, result]).then(() => {});
    return result;
  }

  /** Commits the draft and waits for all pending commits. Required before leaving or submitting the photo. */
  async flushDrafts() {
    await this.commitDraft();
    await this.#pendingCommits;
  }
}
