import { isDivisible } from "./changes.js";

/** @import { Change } from "./types.js" */

/** Consecutive versions of one object, all created on this page. @typedef {{last: number}} VersionRun */
/** @typedef {{id: string, action: string, inverse: Change[], runs: VersionRun[]}} Step */

const MAX_STEPS = 1000;

/** The undo and redo stacks. A step reverts only objects without a later remote change. */
export class UndoStacks {
  /** @type {Step[]} */
  undo = [];
  /** @type {Step[]} */
  redo = [];
  /** @type {Map<string, VersionRun>} */
  #runs = new Map();

  /**
   * @param {Step[]} stack
   * @param {{id: string, action: string, changes: Change[]}} edit
   * @param {Change[]} inverse one for each change
   */
  pushStep(stack, { id, action, changes }, inverse) {
    const runs = changes.map(({ object, version = 0 }) => {
      const current = this.#runs.get(object);
      const run = current?.last === version ? current : { last: version };
      run.last += 1;
      this.#runs.set(object, run);
      return run;
    });
    if (stack.push({ id, action, inverse, runs }) > MAX_STEPS) stack.shift();
  }

  /**
   * Pops a step from `stack`, omitting changes that would overwrite a remote change.
   * @param {Step[]} stack
   * @param {(id: string) => number | undefined} getVersion
   */
  popStep(stack, getVersion) {
    const step = stack.pop();
    if (!step) return null;
    const { id, action, inverse, runs } = step;
    const revertible = inverse.filter(
      ({ object }, index) => this.#runs.get(object) === runs[index] && runs[index].last === getVersion(object),
    );
    if (revertible.length === inverse.length || isDivisible(inverse)) {
      return { id, action, changes: revertible, skipped: inverse.length - revertible.length };
    }
    // Earlier steps on these objects depend on this one being reverted, so invalidate them.
    for (const { object } of revertible) this.#runs.delete(object);
    return { id, action, changes: [], skipped: inverse.length };
  }

  /**
   * Clears the undo history of the objects in `ids`.
   * @param {Set<string>} ids
   */
  removeObjects(ids) {
    for (const id of ids) this.#runs.delete(id);
    const hasOtherObjects = (/** @type {Step} */ step) => step.inverse.some(({ object }) => !ids.has(object));
    this.undo = this.undo.filter(hasOtherObjects);
    this.redo = this.redo.filter(hasOtherObjects);
  }
}
