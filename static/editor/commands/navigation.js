// Commands to open the next and the previous photo, whose initial tiles are preloaded.
import { MIN_TILE_SCALE, TILE_SIZE, getMaxLevel, getTileUrl } from "../view/view.js";

/** @import { Editor } from "../editor.js" */
/** @import { Photo } from "../types.js" */

/** @param {Editor} editor */
export function addPhotoCommands(editor) {
  const { previous, next } = editor.page;
  /** @param {Photo | null} photo */
  const createNavigation = (photo) => ({
    enabled: () => photo !== null,
    run: () => editor.navigateTo(`../${photo?.id}/`),
  });
  editor.commands.addGroup("Moving about", [
    { id: "next-photo", title: "Next photo", icon: "chevron-right", keys: ["f"], ...createNavigation(next) },
    { id: "previous-photo", title: "Previous photo", icon: "chevron-left", keys: ["d"], ...createNavigation(previous) },
  ]);
  editor.view
    .waitUntilLoaded()
    .then(() => [next, previous].forEach((photo) => photo && preloadTiles(photo, editor.view.size)));
}

/**
 * Loads the tiles of the photo's initial view into the HTTP cache.
 * @type {(photo: Photo, screen: number[]) => void}
 */
function preloadTiles(photo, [width, height]) {
  const scale = Math.min(width / photo.width, height / photo.height) * devicePixelRatio;
  const levelOffset = Math.max(0, Math.ceil(Math.log2(MIN_TILE_SCALE / scale)));
  const span = TILE_SIZE * 2 ** levelOffset;
  for (let row = 0; row * span < photo.height; row++) {
    for (let column = 0; column * span < photo.width; column++) {
      new Image().src = getTileUrl(photo, getMaxLevel(photo) - levelOffset, column, row);
    }
  }
}
