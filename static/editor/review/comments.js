// Loads, creates and navigates a photo's comments.
import { callApi } from "../../app/api.js";
import { promptAndSubmit } from "../../app/dialog.js";
import { getCentre } from "../geometry/measure.js";
import { Emitter } from "../store/emitter.js";
import { pickPoint } from "../tools/pick.js";
import { installCommentPanel, installPins } from "./comment-views.js";

/** @import { Editor } from "../editor.js" */
/** @import { Point } from "../geometry/measure.js" */
/** @import { Review } from "./status.js" */

/**
 * @typedef {object} Comment
 * @property {number} id
 * @property {string | null} object
 * @property {number} x
 * @property {number} y
 * @property {string} text
 * @property {string} author
 * @property {string} created_at
 * @property {string | null} resolved_by
 */

/** Emits "change", and "visit" on navigation to a comment. */
export class Comments extends Emitter {
  /** @type {Comment[]} Oldest first. */
  all = [];
  currentId = 0;
  #editor;
  #review;
  #requestCount = 0;

  /**
   * @param {Editor} editor
   * @param {Review} review
   */
  constructor(editor, review) {
    super();
    this.#editor = editor;
    this.#review = review;
    this.url = `${review.url}/comments/`;
    for (const type of ["comments", "connected"]) editor.session.on(type, () => this.load().catch(() => {}));
    this.on("change", () => editor.refresh());
  }

  get open() {
    return this.all.filter((comment) => !comment.resolved_by);
  }

  get current() {
    return this.open.find((comment) => comment.id === this.currentId);
  }

  async load() {
    const request = ++this.#requestCount;
    const all = await callApi("GET", this.url);
    if (request !== this.#requestCount) return;
    this.all = all;
    this.emit("change");
  }

  /** @type {(comment: Comment) => Point} */
  getPosition(comment) {
    const shape = this.#editor.scene.shapes.get(comment.object ?? "");
    return shape ? getCentre(shape.box) : [comment.x, comment.y];
  }

  /** Prompts for a comment on the selected object, or else on a point that the user picks. */
  async createComment() {
    const object = this.#editor.selection.only;
    const point = object ? undefined : await pickPoint(this.#editor, "Click where the comment belongs.");
    if (!object && !point) return;
    // The object must be saved before a comment can reference it.
    if (object) await this.#review.waitUntilSaved();
    const anchor = point ? { x: point[0], y: point[1] } : { object };
    const dialogOptions = {
      title: `Comment on this ${point ? "spot" : "object"}`,
      label: "Comment",
      confirm: "Pin comment",
    };
    if (await promptAndSubmit(dialogOptions, (text) => callApi("POST", this.url, { text, ...anchor })))
      await this.load();
  }

  /** @type {(comment: Comment, resolved: boolean) => Promise<void>} */
  async setResolved(comment, resolved) {
    Object.assign(comment, await callApi("PATCH", `${this.url}${comment.id}/`, { resolved }));
    this.emit("change");
  }

  /** @param {Comment} comment */
  goToComment(comment) {
    this.currentId = comment.id;
    this.#editor.selection.set([]);
    this.#editor.goToObject(comment.object ?? "");
    this.#editor.goToPoint(this.getPosition(comment));
    this.emit("change");
    this.emit("visit");
  }

  goToNext() {
    const comment = this.open.find(({ id }) => id > this.currentId) ?? this.open[0];
    if (comment) this.goToComment(comment);
  }

  goToPrevious() {
    const comment = this.open.findLast(({ id }) => id < this.currentId) ?? this.open.at(-1);
    if (comment) this.goToComment(comment);
  }
}

/** @type {(editor: Editor, review: Review) => Comments} */
export function installComments(editor, review) {
  const comments = new Comments(editor, review);
  const hasOpenComments = () => comments.open.length > 0;
  editor.commands.addGroup("Review", [
    {
      id: "comment",
      title: "Comment on the selected object, or on a spot",
      icon: "message-square-plus",
      keys: [";"],
      enabled: () => review.mayLabel,
      run: () => comments.createComment(),
    },
    {
      id: "next-comment",
      title: "Next open comment",
      icon: "chevron-down",
      keys: ["'"],
      enabled: hasOpenComments,
      run: () => comments.goToNext(),
    },
    {
      id: "previous-comment",
      title: "Previous open comment",
      icon: "chevron-up",
      keys: ['"'],
      enabled: hasOpenComments,
      run: () => comments.goToPrevious(),
    },
    {
      id: "resolve-comment",
      title: "Resolve the comment, and go to the next",
      keys: ["mod+'"],
      enabled: () => review.mayLabel && comments.current !== undefined,
      async run() {
        if (comments.current) await comments.setResolved(comments.current, true);
        comments.goToNext();
      },
    },
  ]);
  installCommentPanel(editor, comments, review.mayLabel);
  installPins(editor, comments);
  return comments;
}
