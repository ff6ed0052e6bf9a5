// Converts mouse, stylus, touch and wheel input to clicks and drags for the active tool. A drag that the tool does not
// handle pans the view.
import { getDistance, interpolatePoint } from "../geometry/measure.js";

/** @import { Editor } from "../editor.js" */
/** @import { Point } from "../geometry/measure.js" */
/** @import { Drag, Pointer } from "../tools/toolbox.js" */

/** A press that moves less than this many screen pixels is a click. */
const DRAG_THRESHOLD = 4;

export class PointerInput {
  /** @type {{start: Pointer, screen: Point, id: number, forTool: boolean, drag?: Drag} | undefined} */
  #press;
  /** @type {Map<number, Point>} The screen position of each active touch, by pointer id. */
  #touches = new Map();
  #spaceIsHeld = false;
  #trackpadUntil = 0;
  #releasedAt = 0;
  #editor;
  #surface;

  /**
   * @param {Editor} editor
   * @param {HTMLElement} surface
   */
  constructor(editor, surface) {
    this.#editor = editor;
    this.#surface = surface;
    clearTextSelectionOnPress(surface);
    surface.addEventListener("pointerdown", (event) => this.#onPointerDown(event));
    surface.addEventListener("pointermove", (event) => this.#onPointerMove(event));
    surface.addEventListener("pointerup", (event) => this.#onPointerUp(event));
    surface.addEventListener("pointercancel", () => this.#resetInput());
    surface.addEventListener("pointerleave", () => editor.setPointer(undefined));
    surface.addEventListener("dblclick", () => editor.runAction(() => editor.tools.current.onDoubleClick?.()));
    // Windows fires this after pointerup, on the dialog that the click may have opened.
    addEventListener("contextmenu", (event) => {
      const isFromSurface = event.composedPath().includes(surface) || event.timeStamp - this.#releasedAt < 100;
      if (isFromSurface) event.preventDefault();
    });
    surface.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
  }

  get isDragging() {
    return this.#press?.drag !== undefined;
  }

  /** Moves the keyboard focus to the photo. */
  focus() {
    this.#surface.focus({ preventScroll: true });
  }

  /** @param {boolean} held */
  setSpaceHeld(held) {
    this.#spaceIsHeld = held;
    this.#surface.classList.toggle("panning", held);
  }

  /** Cancels the active drag. Returns whether there was one. */
  cancel() {
    const drag = this.#press?.drag;
    drag?.cancel?.();
    this.#press = undefined;
    this.#editor.renderer.redraw();
    return drag !== undefined;
  }

  #resetInput() {
    this.cancel();
    this.#touches.clear();
  }

  /** @param {PointerEvent} event */
  #onPointerDown(event) {
    if (event.pointerType === "touch" && this.#press && !this.#touches.has(this.#press.id)) return; // Palm rejection.
    this.#surface.setPointerCapture(event.pointerId);
    const screen = this.#getScreenPoint(event);
    if (event.pointerType === "touch") this.#touches.set(event.pointerId, screen);
    this.cancel();
    if (this.#touches.size > 1) return;
    const forTool = event.button !== 1 && !this.#spaceIsHeld;
    if (event.button === 1) event.preventDefault();
    this.#press = { start: this.#toPointer(event), screen, id: event.pointerId, forTool };
  }

  /** @param {PointerEvent} event */
  #onPointerMove(event) {
    const [editor, press, screen] = [this.#editor, this.#press, this.#getScreenPoint(event)];
    if (this.#touches.size > 1) return this.#applyPinch(event.pointerId, screen);
    if (this.#touches.has(event.pointerId)) this.#touches.set(event.pointerId, screen);
    if (press && press.id !== event.pointerId) return;
    const pointer = this.#toPointer(event);
    if (press && !press.drag && getDistance(press.screen, screen) > DRAG_THRESHOLD) {
      const toolDrag = press.forTool && !press.start.secondary && editor.tools.current.startDrag?.(press.start);
      press.drag = toolDrag || this.#startPan(press.screen);
    }
    // Coalesced events keep a fast stroke smooth.
    const steps = press?.drag ? [...(event.getCoalescedEvents?.() ?? []).slice(0, -1), event] : [];
    for (const step of steps) press?.drag?.move(this.#toPointer(step));
    editor.setPointer(pointer);
  }

  /** @param {PointerEvent} event */
  #onPointerUp(event) {
    const [editor, press] = [this.#editor, this.#press];
    this.#releasedAt = event.timeStamp;
    this.#touches.delete(event.pointerId);
    if (press?.id !== event.pointerId) return;
    this.#press = undefined;
    if (press.drag) editor.runAction(() => press.drag?.end());
    else if (press.forTool) editor.runAction(() => editor.tools.current.onClick?.(press.start));
  }

  /**
   * @param {Point} start
   * @returns {Drag}
   */
  #startPan(start) {
    let last = start;
    const endPan = () => this.setSpaceHeld(this.#spaceIsHeld);
    this.#surface.classList.add("panning");
    return {
      move: ({ screen }) => {
        this.#editor.view.panBy([last[0] - screen[0], last[1] - screen[1]]);
        last = screen;
      },
      end: endPan,
      cancel: endPan,
    };
  }

  /**
   * @param {number} id
   * @param {Point} position
   */
  #applyPinch(id, position) {
    const before = this.#touches.get(id);
    const other = [...this.#touches].find(([otherId]) => otherId !== id)?.[1];
    if (!before || !other) return;
    this.#touches.set(id, position);
    const { view } = this.#editor;
    view.panBy([(before[0] - position[0]) / 2, (before[1] - position[1]) / 2]);
    view.zoomBy(
      getDistance(position, other) / getDistance(before, other) || 1,
      interpolatePoint(position, other, 0.5),
      true,
    );
  }

  /** @param {WheelEvent} event */
  #onWheel(event) {
    event.preventDefault();
    const { view, preferences } = this.#editor;
    const unit = event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : 33;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    // A trackpad sends small or sideways steps, and reports a pinch as scrolling with Ctrl held.
    if (dx || Math.abs(dy) < 4 || event.timeStamp < this.#trackpadUntil) this.#trackpadUntil = event.timeStamp + 400;
    const { scrolling } = preferences.values;
    const pans = scrolling === "auto" ? event.timeStamp < this.#trackpadUntil : scrolling === "pan";
    const isFine = Math.abs(dy) < 40;
    if (pans && !event.ctrlKey) view.panBy([dx, dy]);
    else view.zoomBy(Math.exp(-dy * (isFine ? 0.01 : 0.0025)), this.#getScreenPoint(event), isFine);
  }

  /** @type {(event: MouseEvent) => Point} */
  #getScreenPoint = ({ clientX, clientY }) => {
    const { left, top } = this.#surface.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };

  /** @type {(event: PointerEvent) => Pointer} */
  #toPointer = (event) => {
    const screen = this.#getScreenPoint(event);
    const point = this.#editor.view.toPhoto(screen);
    return { point, screen, shift: event.shiftKey, alt: event.altKey, secondary: event.button === 2 };
  };
}

/**
 * Clears the page's text selection when `element` is pressed. A drag that begins inside a selection would start the
 * browser's own drag and drop, which sends `pointercancel`.
 * @param {HTMLElement} element
 */
export function clearTextSelectionOnPress(element) {
  element.addEventListener("pointerdown", () => getSelection()?.removeAllRanges());
  element.addEventListener("dragstart", (event) => event.preventDefault());
}
