import { predictPieces, warmUpModel } from "../actions/assist.js";
import { splitObject } from "../actions/outlines.js";
import { UserError } from "../errors.js";
import { splitByLine } from "../geometry/cutting.js";
import {
  computeArea,
  containsPoint,
  findMinBy,
  getBoundingBox,
  getDistance,
  interpolatePoint,
} from "../geometry/measure.js";
import { unpackGeometry } from "../packing.js";
import { STYLES } from "../view/painter.js";
import { HIT_RADIUS, findObjectNear, startLineDrag } from "./gestures.js";
import { LatestRequest } from "./latest-request.js";

/** @import { Editor } from "../editor.js" */
/** @import { Geometry, Point } from "../geometry/measure.js" */
/** @import { PhotoObject } from "../store/types.js" */
/** @import { Tool } from "./toolbox.js" */

/** @type {(editor: Editor) => Tool} */
export function createSplitTool(editor) {
  /** @type {{object: PhotoObject, points: Point[], pieces: LatestRequest<Geometry[]>} | undefined} */
  let draft;

  function updatePreview() {
    if (!draft?.points.length) return discardDraft();
    const { object, points, pieces } = draft;
    return pieces.run(async () => (points.length > 1 ? predictPieces(editor, object, [...points]) : []));
  }

  async function commitDraft() {
    const finished = draft;
    discardDraft();
    if (!finished || finished.points.length < 2) return finished ? [finished.object.id] : [];
    return splitObject(editor, finished.object, (await finished.pieces.waitForResult()) ?? []);
  }

  const discardDraft = () => void (draft = undefined);

  return {
    id: "split",
    title: "Split",
    icon: "scissors",
    keys: ["k"],
    edits: true,
    hovers: true,
    getHint() {
      if (!draft) return "Drag a line across an outline to cut it, or click each grain in it.";
      if (draft.pieces.isPending) return draft.pieces.getPendingHint("Finding the grains");
      return draft.points.length > 1
        ? "Enter splits. Click more grains, or Esc to leave it whole."
        : "Click the next grain.";
    },
    hasDraft: () => draft !== undefined,
    commitDraft,
    cancel: discardDraft,
    undoStep: () => draft?.points.pop() && updatePreview(),
    onClick({ point, secondary }) {
      if (secondary) return draft?.points.pop() && updatePreview();
      if (!draft || !containsPoint(unpackGeometry(draft.object.geometry), point)) {
        const object = findObjectNear(editor, point);
        editor.runAction(() => editor.tools.commitDraft());
        if (!object) return undefined;
        draft = { object, points: [], pieces: new LatestRequest(() => editor.refresh()) };
        editor.selection.set([object.id]);
        warmUpModel(editor);
      }
      if (draft.points.every((other) => getDistance(other, point) * editor.view.scale > 2)) draft.points.push(point);
      return updatePreview();
    },
    startDrag(start) {
      editor.runAction(() => editor.tools.commitDraft());
      return startLineDrag(editor, start, (line) => splitAlongLine(editor, line));
    },
    drawOverlay(painter) {
      for (const piece of draft?.pieces.value ?? []) painter.drawShape(piece, STYLES.preview);
      for (const point of draft?.points ?? []) painter.drawDot(point, 4.5, STYLES.include);
    },
  };
}

/**
 * Splits the selected object, or else the one with the largest second piece, since `line` may also cross its
 * neighbours.
 * @type {(editor: Editor, line: Point[]) => void}
 */
function splitAlongLine(editor, line) {
  const margin = HIT_RADIUS / editor.view.scale;
  /** @type {(end: Point, inner: Point) => Point} */
  const extendEndpoint = (end, inner) => interpolatePoint(end, inner, -margin / (getDistance(end, inner) || 1));
  const extendedLine = [
    extendEndpoint(line[0], line[1]),
    ...line,
    extendEndpoint(line[line.length - 1], line[line.length - 2]),
  ];
  const cuts = editor.scene
    .queryVisible(getBoundingBox(extendedLine))
    .map(({ object }) => ({ object, pieces: splitByLine(unpackGeometry(object.geometry), extendedLine) }))
    .filter(({ pieces }) => pieces.length > 1);
  const cut =
    cuts.find(({ object }) => object.id === editor.selection.only) ??
    findMinBy(cuts, (it) => -computeArea(it.pieces[1]));
  if (!cut) throw new UserError("Draw the line right across the outline, from one side to the other.");
  splitObject(editor, cut.object, cut.pieces);
}
