// Requests outlines from the models. Nothing here commits an edit or blocks other work.
import { callApi } from "../../app/api.js";
import { UserError } from "../errors.js";
import { intersectShapes } from "../geometry/clipping.js";
import { splitByPoints } from "../geometry/cutting.js";
import { computeArea, getBounds, getLongestSide } from "../geometry/measure.js";
import { unpackGeometry } from "../packing.js";
import { clipToNeighbours, findNeighbours } from "./outlines.js";

/** @import { Editor } from "../editor.js" */
/** @import { Box, Geometry, Point } from "../geometry/measure.js" */
/** @import { PhotoObject } from "../store/types.js" */

/**
 * @typedef {object} Prompt
 * @property {{point: Point, include: boolean}[]} clicks
 * @property {Box} [box]
 * @property {PhotoObject} [object] The object whose outline is to be refined.
 */

/**
 * Preloads the click model to cut the first click's latency. Errors are ignored here and surface on that click.
 * @param {Editor} editor
 */
export function warmUpModel({ preferences }) {
  preferences.set({ usesModel: true });
  callApi("POST", "/api/assist/warm/").catch(() => {});
}

/** @type {(editor: Editor, prompt: Prompt) => Promise<Geometry>} */
export async function predictOutline(editor, prompt) {
  const outline = await requestSegmentation(editor, prompt, editor.scene.getMedianLength());
  const clipped = outline ? clipToNeighbours(editor, outline, prompt.object) : [];
  if (!clipped.length) throw new UserError("The model found nothing there. Drag a box around it, or draw it with P.");
  return clipped;
}

/**
 * Splits `object` into one piece per entry of `points`. If the model fails, splits at the bisectors.
 * @type {(editor: Editor, object: PhotoObject, points: Point[]) => Promise<Geometry[]>}
 */
export async function predictPieces(editor, object, points) {
  const geometry = unpackGeometry(object.geometry);
  const size = editor.scene.getMedianLength() ?? getLongestSide(getBounds(geometry));
  const masks = [];
  // Sequential, because the server limits pending requests per user.
  for (const targetPoint of points) {
    const clicks = points.map((point) => ({ point, include: point === targetPoint }));
    masks.push(await requestSegmentation(editor, { clicks }, size).catch(() => null));
  }
  return splitByPoints(geometry, points, masks);
}

/**
 * Returns the outlines in `box` that match `prompt`, except those at least half covered by existing objects.
 * @type {(editor: Editor, prompt: string, box: Box, signal?: AbortSignal) => Promise<Geometry[]>}
 */
export async function findByText(editor, prompt, box, signal) {
  /** @type {{objects: {geometry: string}[]}} */
  const { objects } = await callApi(
    "POST",
    `/api/photos/${editor.photo.id}/find/`,
    { prompt, detector: editor.preferences.values.detector, box: clampToPhoto(editor, box) },
    { signal },
  );
  return objects
    .map(({ geometry }) => unpackGeometry(geometry))
    .filter((candidate) => {
      const covered = findNeighbours(editor, candidate).reduce(
        (sum, other) => sum + computeArea(intersectShapes(candidate, other)),
        0,
      );
      return covered < 0.5 * computeArea(candidate);
    })
    .map((candidate) => clipToNeighbours(editor, candidate));
}

/** @type {(editor: Editor, prompt: Prompt, size?: number) => Promise<Geometry | null>} */
async function requestSegmentation(editor, { clicks, box, object }, size) {
  const { geometry } = await callApi("POST", `/api/photos/${editor.photo.id}/segment/`, {
    points: clicks.map(({ point }) => point),
    labels: clicks.map(({ include }) => Number(include)),
    box: box && clampToPhoto(editor, box),
    geometry: object?.geometry,
    size_hint: size,
  });
  return geometry ? unpackGeometry(geometry) : null;
}

/** @type {(editor: Editor, box: Box) => number[]} */
const clampToPhoto = ({ view }, box) =>
  box.map((value, side) => Math.min(Math.max(value, 0), view.photoBox[2 + (side % 2)]));
