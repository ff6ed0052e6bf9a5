// Navigates the checks. Resolving the current check advances to the next.
import { showToast } from "../../app/toast.js";
import { UserError } from "../errors.js";
import { Emitter } from "../store/emitter.js";
import { requireOnScreen } from "./decisions.js";
import { applyFix, computeFixOutlines } from "./fixes.js";

/** @import { Editor } from "../editor.js" */
/** @import { Geometry } from "../geometry/measure.js" */
/** @import { Fields, PhotoObject } from "../store/types.js" */
/** @import { Check, Suggestions } from "./suggestions.js" */

const CLASS_CHECK_KINDS = ["quarantine", "unknown", "unusual", "class", "doubtful"];
/** A key press within this time of an automatic advance is below reaction time, so it targeted the previous check. */
const MIN_VIEWING_MS = 250;

/** Emits "change", and "visit" on navigation to a check. */
export class CheckNavigator extends Emitter {
  /** @type {Check | undefined} The displayed check. */
  current;
  /** @type {Geometry[]} The outlines that its fix would commit. */
  preview = [];
  /** @type {Check | undefined} */
  lastDismissed;
  /** @type {Set<string>} Keys visited in this pass. The list changes during work, so an index would be unstable. */
  #visitedKeys = new Set();
  /** @type {PhotoObject | undefined} The current check's first object, as it was shown. */
  #targetObject;
  /** @type {Promise<Geometry[]>} */
  #outlines = Promise.resolve([]);
  #isBusy = false;
  #readyAt = 0;
  #lastResolvedKey = "";
  #editor;
  #suggestions;

  /**
   * @param {Editor} editor
   * @param {Suggestions} suggestions
   */
  constructor(editor, suggestions) {
    super();
    this.#editor = editor;
    this.#suggestions = suggestions;
    this.on("change", () => editor.refresh());
    suggestions.on("change", () => this.#onSuggestionsChanged());
    // Deferred, so that a tool finishes updating the selection first.
    editor.store.on("change", ({ local }) => local && queueMicrotask(() => this.#onLocalEdit()));
    editor.on("decided", ({ id, fields }) => queueMicrotask(() => this.#onDecision(id, fields)));
    editor.on("selection", () => queueMicrotask(() => this.#onSelectionChanged()));
  }

  goToNext() {
    const { checks } = this.#suggestions;
    if (checks.every(({ key }) => this.#visitedKeys.has(key)))
      this.#visitedKeys = new Set(this.current ? [this.current.key] : []);
    const check = checks.find(({ key }) => !this.#visitedKeys.has(key)) ?? checks[0];
    if (check) return this.goToCheck(check);
    this.#setCurrent(undefined);
    showToast(
      this.#suggestions.waiting && !this.#suggestions.failure ? "The checks are not ready yet." : "No checks are open.",
    );
  }

  goToPrevious() {
    const { checks } = this.#suggestions;
    const check = checks.at(
      Math.max(
        0,
        checks.findIndex(({ key }) => key === this.current?.key),
      ) - 1,
    );
    this.#visitedKeys.delete(this.current?.key ?? "");
    if (check) this.goToCheck(check);
  }

  /** @param {Check} check */
  goToCheck(check) {
    this.#visitedKeys.add(check.key);
    this.#setCurrent(check);
    if (!this.#editor.goToObject(check.objects[0]?.id)) this.#editor.selection.set([]);
    this.#editor.view.zoomToBox(check.box, true);
    this.emit("visit");
  }

  /** Throws a UserError unless the current check is in the viewport and has been displayed for MIN_VIEWING_MS. */
  requireSeen() {
    if (performance.now() < this.#readyAt) {
      throw new UserError("This is the next check already. Look at it, then decide.");
    }
    if (this.current) requireOnScreen(this.#editor, this.current.box);
  }

  fixCurrent() {
    return this.#resolveCurrent(async (check) => {
      const outlines = await this.#outlines;
      if (this.current?.key !== check.key) return false;
      // The fix was computed for the displayed geometry, and must not overwrite a later correction.
      if (this.#targetObject?.geometry !== this.#editor.objects.get(this.#targetObject?.id ?? "")?.geometry) {
        await this.#suggestions.recompute();
        showToast("The outline has changed since it was checked. Look again.");
        return false;
      }
      return applyFix(this.#editor, check, outlines);
    });
  }

  dismissCurrent() {
    return this.#resolveCurrent(async (check) => {
      await this.#suggestions.setDismissed(check, true);
      this.lastDismissed = check;
      return true;
    });
  }

  async undoDismissal() {
    const check = this.lastDismissed;
    if (!check) return;
    await this.#suggestions.setDismissed(check, false);
    this.lastDismissed = undefined;
    this.goToCheck(check);
  }

  /**
   * Runs `action` on the current check and advances. Ignores calls while one is running, such as a double press.
   * @param {(check: Check) => Promise<boolean>} action Returns whether it resolved the check.
   */
  async #resolveCurrent(action) {
    const check = this.current;
    if (!check || this.#isBusy) return;
    this.requireSeen();
    this.#isBusy = true;
    if (await action(check).finally(() => (this.#isBusy = false))) this.#advancePast(check);
  }

  /** @param {Check} check */
  #advancePast(check) {
    this.#setCurrent(undefined);
    this.#suggestions.closeCheck(check);
    this.#lastResolvedKey = check.key;
    this.goToNext();
    // Measured from the paint, which CPU load can delay.
    this.#readyAt = Infinity;
    requestAnimationFrame(() => setTimeout(() => (this.#readyAt = performance.now() + MIN_VIEWING_MS)));
  }

  /** @param {Check | undefined} check */
  #setCurrent(check) {
    this.current = check;
    this.#targetObject = this.#editor.objects.get(check?.objects[0]?.id ?? "");
    this.preview = [];
    if (check && !this.#editor.readOnly) {
      const outlines = (this.#outlines = computeFixOutlines(this.#editor, check));
      // Errors are reported when the fix is applied.
      outlines.then((computed) => this.#setPreview(check, computed)).catch(() => {});
    }
    this.emit("change");
  }

  /** @type {(check: Check, outlines: Geometry[]) => void} */
  #setPreview(check, outlines) {
    if (this.current !== check) return;
    this.preview = outlines;
    this.#editor.renderer.redraw();
  }

  /** Updates the current check. It stays displayed even if a new example has removed it from the list. */
  #onSuggestionsChanged() {
    const newer = this.#suggestions.checks.find(({ key }) => key === this.current?.key);
    if (newer && JSON.stringify(newer) !== JSON.stringify(this.current)) this.#setCurrent(newer);
    // An undo selects its object, which reopens that object's check.
    const reopened = this.#suggestions.checks.find(({ key }) => key === this.#lastResolvedKey);
    if (reopened && !this.current && this.#editor.selection.only === reopened.objects[0]?.id) this.goToCheck(reopened);
  }

  #onLocalEdit() {
    const isDeleted = this.#targetObject && !this.#editor.objects.has(this.#targetObject.id);
    if (this.current && isDeleted && !this.#isBusy) this.#advancePast(this.current);
  }

  /** @type {(id: string, fields: Fields) => void} */
  #onDecision(id, fields) {
    const check = this.current;
    if (!check || this.#isBusy || id !== this.#targetObject?.id) return;
    if (fields.confirmed || CLASS_CHECK_KINDS.includes(check.kind)) this.#advancePast(check);
  }

  /** Clears the current check when other objects are selected, so that shortcuts no longer act on it. */
  #onSelectionChanged() {
    const { selection } = this.#editor;
    if (!this.current || !selection.size) return;
    if (!this.current.objects.some(({ id }) => selection.has(id))) this.#setCurrent(undefined);
  }
}

/** @type {(editor: Editor, checkNavigator: CheckNavigator) => void} */
export function addCheckCommands(editor, checkNavigator) {
  editor.commands.addGroup("Suggestions and checks", [
    { id: "next-check", title: "Next check", icon: "chevron-down", keys: ["g"], run: () => checkNavigator.goToNext() },
    {
      id: "previous-check",
      title: "Previous check",
      icon: "chevron-up",
      keys: ["shift+g"],
      run: () => checkNavigator.goToPrevious(),
    },
    {
      id: "fix-check",
      title: "Make the check's fix, and go to the next",
      keys: ["j"],
      edits: true,
      enabled: () => checkNavigator.current !== undefined,
      run: () => checkNavigator.fixCurrent(),
    },
    {
      id: "dismiss-check",
      title: "Dismiss the check for good, and go to the next",
      keys: ["shift+j"],
      edits: true,
      enabled: () => checkNavigator.current !== undefined,
      run: () => checkNavigator.dismissCurrent(),
    },
  ]);
}
