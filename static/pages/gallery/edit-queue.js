/** Sends the gallery's edits sequentially, and undoes them. */

import { ApiError, callApi } from "../../app/api.js";
import { formatCount } from "../../app/dom.js";
import { showError, showToast } from "../../app/toast.js";
import { generateId } from "../../editor/store/ids.js";
import { postBulkAction, undoBatch } from "../bulk-actions.js";
import { ROUTE } from "./objects.js";

const POLL_MS = 200;
const PAST_TENSE = { name: "Named", confirm: "Confirmed", delete: "Deleted" };

/** @import { Item, ObjectList } from "./objects.js" */
/** @typedef {{action: keyof typeof PAST_TENSE, class?: number | null}} Action */

export class GalleryEditQueue {
  /** @type {{batch: string, items: Item[]}[]} */
  undoStack = [];
  pendingCount = 0;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /**
   * @param {ObjectList} list
   * @param {{onChange: () => void, onNeedsReview: (items: Item[]) => void}} listeners `onNeedsReview` receives the items that
   *   were stale or held.
   */
  constructor(list, { onChange, onNeedsReview }) {
    this.list = list;
    this.onChange = onChange;
    this.onNeedsReview = onNeedsReview;
    addEventListener("beforeunload", (event) => this.pendingCount && event.preventDefault());
  }

  /**
   * @param {Item[]} items
   * @param {Action} action
   */
  applyAction(items, action) {
    const seen = items.map((item) => Boolean(item.seen));
    this.#enqueue(() => {
      const objects = items.map(({ key, version }, index) => ({ key, version, seen: seen[index] }));
      return this.#sendEdit(items, { id: generateId(), ...action, objects });
    });
  }

  undo() {
    this.#enqueue(async () => {
      const last = this.undoStack.at(-1);
      let job = last && (await undoBatch(last.batch));
      if (!last || !job) return;
      while (["waiting", "running"].includes(job.state)) {
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
        job = await callApi("GET", `/api/jobs/${job.id}/`);
      }
      if (job.state !== "done") throw new Error(job.error || "The undo was cancelled.");
      const { undone, skipped, refused } = job.result;
      if (!refused.length) this.undoStack.pop();
      if (!refused.length && !skipped) this.#incrementVersions(last.items);
      const note = skipped ? `${formatCount(skipped, "object")} changed since, and stayed.` : "";
      showToast([`Put back ${formatCount(undone, "object")}.`, note, ...refused].join(" "), {
        error: refused.length > 0,
      });
    });
  }

  /** @param {Item[]} items */
  #incrementVersions(items) {
    for (const item of items) item.version += 1;
  }

  /** @param {() => Promise<void>} task */
  #enqueue(task) {
    this.pendingCount += 1;
    this.list.isFrozen = true;
    this.onChange();
    this.#queue = this.#queue
      .then(task)
      .catch(showError)
      .finally(() => {
        this.pendingCount -= 1;
        this.list.isFrozen = this.pendingCount > 0;
        this.list.refresh();
        this.onChange();
      });
  }

  /**
   * @param {Item[]} items
   * @param {Action & {id: string, objects: {key: number, version: number}[]}} edit
   * @returns {Promise<void>}
   */
  async #sendEdit(items, edit) {
    /** @param {number[]} keys */
    const filterByKeys = (keys) => {
      const keySet = new Set(keys);
      return items.filter(({ key }) => keySet.has(key));
    };
    let outcome;
    try {
      outcome = await postBulkAction(`${ROUTE}gallery/edits/`, edit);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.body.stale) this.onNeedsReview(filterByKeys(error.body.stale));
      const retry = { label: "Try again", run: () => this.#enqueue(() => this.#sendEdit(items, edit)) };
      const message = error.body.stale ? `${error.message} They are selected now.` : `Not saved. ${error.message}`;
      return showToast(message, { error: true, action: error.status ? undefined : retry });
    }
    if (!outcome) return;
    const [changed, held] = [filterByKeys(outcome.changed), filterByKeys(outcome.held)];
    this.#incrementVersions(changed);
    if (changed.length) this.undoStack.push({ batch: edit.id, items: changed });
    if (held.length) this.onNeedsReview(held);
    const note = held.length ? ` Left ${formatCount(held.length, "object")} for you to look at, now selected.` : "";
    if (changed.length !== 1 || note)
      showToast(`${PAST_TENSE[edit.action]} ${formatCount(changed.length, "object")}.${note}`);
  }
}
