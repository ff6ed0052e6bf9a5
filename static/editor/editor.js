// The facade used by tools and features. Shared edit operations are in actions/.
import { ApiError } from "../app/api.js";
import { getElement } from "../app/dom.js";
import { showError } from "../app/toast.js";
import { UserError } from "./errors.js";
import { Preferences } from "./preferences.js";
import { Selection } from "./selection.js";
import { Emitter } from "./store/emitter.js";
import { throttleToFrame } from "./throttle.js";
import { Toolbox } from "./tools/toolbox.js";
import { Commands } from "./ui/commands.js";
import { Panels } from "./ui/panels.js";
import { Minimap } from "./view/minimap.js";
import { PointerInput } from "./view/pointer.js";
import { Renderer } from "./view/renderer.js";
import { Scene, createEmptyFilter } from "./view/scene.js";
import { getShapeStyle } from "./view/styles.js";

/** @import { Point } from "./geometry/measure.js" */
/** @import { Draft, PhotoObject } from "./store/types.js" */
/** @import { PhotoSession } from "./sync/session.js" */
/** @import { Pointer } from "./tools/toolbox.js" */
/** @import { LabelClass, Page, Photo } from "./types.js" */
/** @import { Filter } from "./view/scene.js" */
/** @import { View } from "./view/view.js" */

/**
 * Emits "objects" when the displayed objects change, "selection", "filter", "view", "pointer", "tool", "photo",
 * "classes", "suggestions", "preferences", "lock" and "decided"; and "refresh", at most once per frame, after any
 * change that controls may display.
 */
export class Editor extends Emitter {
  /** @type {Scene} */
  scene = new Scene((object) => this.hooks.suggestedClass(object));
  commands = new Commands(this);
  tools = new Toolbox(this);
  preferences = new Preferences((changed) => this.emit("preferences", changed));
  panels = new Panels(this);
  /** @type {Selection} */
  selection = new Selection((changed) => {
    // An object's style also depends on whether it is the only one selected.
    const { ids } = this.selection;
    this.renderer.restyle(ids.length > changed.length + 1 ? changed : new Set([...changed, ...ids]));
    this.#emitAndRefresh("selection");
  });
  /** Containers for the features' controls. */
  slots = { header: getElement("header-slot"), status: getElement("status-slot"), banner: getElement("banner-slot") };
  hooks = {
    /** @type {(object: PhotoObject) => number | null} For an unnamed object. Call `renderer.restyle` on a change. */
    suggestedClass: () => null,
    /** @type {(ids: string[], classId: number) => string[] | Promise<string[]>} The ids to leave unnamed. */
    getExcludedFromRest: () => [],
    /** @type {(id: string) => boolean} */
    isFlagged: () => false,
    /** @type {(ids: string[]) => string[]} The ids that one action may modify. May throw a UserError. */
    selectActionable: (ids) => ids,
    /** @type {(id: string) => boolean} Whether the object belongs to the current check. */
    isInCurrentCheck: () => false,
  };
  /** @type {Pointer | undefined} Defined while the pointer is over the photo. */
  pointer;
  /** @type {number | null} The class id assigned to new objects. */
  newClass = null;
  /** @type {ReadonlyMap<string, PhotoObject> | null} */
  #previewed = null;
  /** @type {Map<string, string>} */
  #locks = new Map();
  #scheduleRefreshEvent = throttleToFrame(() => this.emit("refresh"));

  /**
   * @param {Page} page
   * @param {PhotoSession} session
   * @param {View} view
   */
  constructor(page, session, view) {
    super();
    this.page = page;
    this.photo = page.photo;
    this.classes = new Map(page.classes.map((entry) => [entry.id, entry]));
    this.session = session;
    this.store = session.store;
    this.view = view;
    this.renderer = new Renderer(view, this.scene, (shape, scale) => getShapeStyle(this, shape, scale));
    this.minimap = new Minimap(view);
    this.input = new PointerInput(this, getElement("surface"));

    this.#updateScene(this.store.objects.keys());
    this.store.on("change", ({ ids }) => this.#previewed || this.#updateScene(ids));
    view.on("change", () => {
      if (this.pointer) this.pointer = { ...this.pointer, point: view.toPhoto(this.pointer.screen) };
      this.renderer.syncWithView();
      this.emit("view");
    });
    this.renderer.syncWithView();
  }

  /** The displayed objects: the preview's if there is one, or else the store's. */
  get objects() {
    return this.#previewed ?? this.store.objects;
  }

  /** The selected object, if there is exactly one. */
  get selected() {
    return this.objects.get(this.selection.only ?? "");
  }

  /** The reason that editing is disabled, or "" if it is enabled. */
  get readOnly() {
    return [...this.#locks.values()].at(-1) ?? "";
  }

  /** @param {number | null} id */
  getClass(id) {
    return id === null ? undefined : this.classes.get(id);
  }

  /** @param {string} id */
  isShown(id) {
    const shape = this.scene.shapes.get(id);
    return shape !== undefined && this.scene.isVisible(shape);
  }

  /**
   * @param {string} action
   * @param {Draft[]} drafts
   * @param {"manual" | "bulk"} [kind]
   */
  commit(action, drafts, kind) {
    if (this.readOnly) throw new UserError(this.readOnly);
    return this.store.commit(action, drafts, kind);
  }

  /**
   * Runs a user `action` and shows any error in a toast.
   * @param {() => unknown} action
   */
  async runAction(action) {
    this.refresh();
    try {
      await action();
    } catch (error) {
      if (!(error instanceof UserError || error instanceof ApiError)) reportError(error);
      showError(error);
    }
    this.refresh();
  }

  /** Schedules a redraw of the layers and a "refresh" event. */
  refresh() {
    this.renderer.redraw();
    this.#scheduleRefreshEvent();
  }

  /**
   * Sets the read-only lock `key` with `reason`. An empty `reason` removes it.
   * @param {string} key
   * @param {string} reason
   */
  setLock(key, reason) {
    if (reason) this.#locks.set(key, reason);
    else this.#locks.delete(key);
    if (reason && this.tools.current.edits) this.tools.activate("select");
    this.#emitAndRefresh("lock");
  }

  /**
   * Displays `objects` read-only instead of the store's. null ends the preview.
   * @param {ReadonlyMap<string, PhotoObject> | null} objects
   */
  setPreview(objects, reason = "You are looking at an earlier revision.") {
    this.#previewed = objects;
    this.setLock("preview", objects ? reason : "");
    this.#updateScene([...this.scene.shapes.keys(), ...this.objects.keys()]);
  }

  /**
   * Selects and reveals object `id`, clearing a filter that hides it. Returns false if it does not exist.
   * @param {string} id
   */
  goToObject(id) {
    const shape = this.scene.shapes.get(id);
    if (!shape) return false;
    if (!this.scene.isVisible(shape)) this.setFilter(createEmptyFilter());
    this.selection.set([id]);
    this.view.revealBox(shape.box);
    return true;
  }

  /** @param {Point} point */
  goToPoint([x, y]) {
    const radius = (this.scene.getMedianLength() ?? 100) / 2;
    this.view.zoomToBox([x - radius, y - radius, x + radius, y + radius]);
  }

  /**
   * Navigates to `url` once all edits are persisted in the outbox.
   * @param {string} url
   */
  async navigateTo(url) {
    await this.tools.flushDrafts();
    await this.session.waitUntilPersisted();
    location.assign(url);
  }

  /** @param {Partial<Filter>} changed */
  setFilter(changed) {
    Object.assign(this.scene.filter, changed);
    this.renderer.restyle();
    this.#deselectHidden();
    this.#emitAndRefresh("filter");
  }

  /** Call when `hooks.suggestedClass` returns new values, which the filter may depend on. */
  notifySuggestionsChanged() {
    if (this.scene.filter.suggestedClass !== null) {
      this.#deselectHidden();
      this.#emitAndRefresh("filter");
    }
    this.#emitAndRefresh("suggestions");
  }

  /** @param {LabelClass[]} classes */
  setClasses(classes) {
    this.classes = new Map(classes.map((entry) => [entry.id, entry]));
    if (!this.getClass(this.newClass)) this.newClass = null;
    const { suggestedClass } = this.scene.filter;
    if (suggestedClass !== null && !this.getClass(suggestedClass)) this.setFilter({ suggestedClass: null });
    this.renderer.restyle();
    this.#emitAndRefresh("classes");
  }

  /** @param {Partial<Photo>} changed */
  updatePhoto(changed) {
    Object.assign(this.photo, changed);
    this.#emitAndRefresh("photo");
  }

  /** @param {Pointer | undefined} pointer */
  setPointer(pointer) {
    this.pointer = pointer;
    this.renderer.redraw();
    this.emit("pointer", pointer?.point);
  }

  /** @param {Iterable<string>} ids */
  #updateScene(ids) {
    this.renderer.invalidate(this.scene.update(this.objects, ids));
    this.#deselectHidden();
    this.#emitAndRefresh("objects");
  }

  #deselectHidden() {
    this.selection.set(this.selection.ids.filter((id) => this.isShown(id)));
  }

  /** @param {string} type */
  #emitAndRefresh(type) {
    this.emit(type);
    this.refresh();
  }
}
