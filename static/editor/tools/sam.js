import { predictOutline } from "../actions/assist.js";
import { addObjects, updateGeometry } from "../actions/outlines.js";
import { containsPoint, getDistance } from "../geometry/measure.js";
import { STYLES } from "../view/painter.js";
import { startBoxDrag } from "./gestures.js";
import { LatestRequest } from "./latest-request.js";
import { createNewObjectOptions } from "./options.js";

/** @import { Prompt } from "../actions/assist.js" */
/** @import { Editor } from "../editor.js" */
/** @import { Geometry } from "../geometry/measure.js" */
/** @import { Pointer, Tool } from "./toolbox.js" */

/**
 * Returns the click-to-segment tool. An unmodified click outside the preview commits it and starts the next, so each
 * object takes one click.
 * @type {(editor: Editor) => Tool}
 */
export function createSamTool(editor) {
  /** @type {(Prompt & {outline: LatestRequest<Geometry>}) | undefined} */
  let draft;

  /** @param {Pick<Prompt, "box" | "object">} start */
  function startDraft(start) {
    editor.runAction(() => editor.tools.commitDraft());
    editor.selection.set(start.object ? [start.object.id] : []);
    return (draft = { ...start, clicks: [], outline: new LatestRequest(() => editor.refresh()) });
  }

  async function updatePreview() {
    const requested = draft;
    if (!requested?.clicks.length && !requested?.box) return discardDraft();
    try {
      await requested.outline.run(() => predictOutline(editor, requested));
    } finally {
      if (draft === requested && !requested.outline.value && !requested.outline.isPending) discardDraft();
    }
  }

  async function commitDraft() {
    const finished = draft;
    discardDraft();
    const outline = finished?.outline.isPending ? await finished.outline.waitForResult() : finished?.outline.value;
    if (!finished || !outline) return [];
    if (!finished.object)
      return addObjects(editor, "add", [outline], { select: !draft && editor.selection.size === 0 });
    updateGeometry(editor, "refine", finished.object, outline);
    return [finished.object.id];
  }

  const discardDraft = () => void (draft = undefined);

  /** @param {Pointer} pointer */
  function onClick({ point, shift, alt, secondary }) {
    const include = !(alt || secondary);
    const hasModifier = shift || !include;
    const isRepeat = draft?.clicks.some(
      (it) => it.include === include && getDistance(it.point, point) * editor.view.scale <= 2,
    );
    if (isRepeat) return undefined;
    const extendsDraft = hasModifier || containsPoint(draft?.outline.value ?? [], point);
    const object = editor.scene.hitTest(point)?.object ?? (hasModifier ? editor.selected : undefined);
    if (!draft && !object && !include) return undefined;
    (draft && extendsDraft ? draft : startDraft({ object })).clicks.push({ point, include });
    return updatePreview();
  }

  return {
    id: "sam",
    title: "Outline by click",
    icon: "wand-sparkles",
    keys: ["w"],
    edits: true,
    options: createNewObjectOptions(editor),
    getHint() {
      if (!draft) return "Click a missed object or drag a box around it. Click an outlined one to refine it.";
      if (draft.outline.isPending) return draft.outline.getPendingHint("Outlining");
      return "Enter, a class key or the next click keeps it. Shift+click adds to it, right-click takes away, Esc drops it.";
    },
    hasDraft: () => draft !== undefined,
    commitDraft,
    cancel: discardDraft,
    undoStep: () => (draft?.clicks.pop() ? updatePreview() : discardDraft()),
    onClick,
    startDrag: (start) => startBoxDrag(editor, start, (box) => startDraft({ box }) && updatePreview()),
    drawOverlay(painter) {
      if (draft?.box) painter.drawBox(draft.box, { ...STYLES.region, opacity: 0 });
      if (draft?.outline.value) painter.drawShape(draft.outline.value, STYLES.preview);
      for (const { point, include } of draft?.clicks ?? [])
        painter.drawDot(point, 4.5, include ? STYLES.include : STYLES.exclude);
    },
  };
}
