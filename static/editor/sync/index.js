import { browser } from "./browser.js";
import { PhotoSession } from "./session.js";

/**
 * Loads a photo's objects and its outbox edits, and returns the session that syncs them with the server.
 * @param {{photoId: number, photoName?: string, user: {id: number}}} options
 * @returns {Promise<PhotoSession>}
 */
export async function openPhoto({ photoId, photoName = `Photo ${photoId}`, user }) {
  const session = new PhotoSession({ user: user.id, photo: photoId, photoName }, browser);
  await session.open();
  addEventListener("online", () => session.retry());
  addEventListener("offline", () => session.retry());
  addEventListener("beforeunload", (event) => {
    if (session.hasUnpersisted) event.preventDefault();
  });
  return session;
}
