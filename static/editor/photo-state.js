// Syncs the photo's metadata, and locks the editor while the role or the photo's state forbids editing.
import { callApi } from "../app/api.js";

/** @import { Editor } from "./editor.js" */

/** @param {Editor} editor */
export function watchPhotoState(editor) {
  const { page, photo, session } = editor;
  const applyLock = () => editor.setLock("state", page.locks[photo.state] ?? "");
  editor.on("photo", applyLock);
  applyLock();

  let eventCount = 0;
  session.on("photo", (changed) => {
    eventCount++;
    editor.updatePhoto(changed);
  });
  // Refetch, since events were missed while disconnected. If this fails, the next reconnection repeats it.
  session.on("connected", async () => {
    const before = eventCount;
    const current = await callApi("GET", `/api/photos/${photo.id}/`).catch(() => null);
    if (current && eventCount === before) editor.updatePhoto(current);
  });
}
