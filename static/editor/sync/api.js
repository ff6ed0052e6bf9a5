/** The two sync requests for a photo, with each response classified by outcome. */

/** @import { Edit } from "../store/types.js" */

/**
 * "ok" and "refused" are final. "offline" and "signed-out" must be retried.
 * @typedef {{outcome: "ok" | "refused" | "offline" | "signed-out", status: number, body: any}} Reply
 */

/** @typedef {{fetch: typeof fetch, csrfToken: () => string, renewCsrfToken: () => Promise<unknown>}} Http */

const TIMEOUT_MS = 60_000;
const RETRYABLE_STATUSES = [408, 429];

export class PhotoApi {
  #http;
  #path;
  #userId;

  /**
   * @param {Http} http
   * @param {number} photoId
   * @param {number} userId
   */
  constructor(http, photoId, userId) {
    this.#http = http;
    this.#path = `/api/photos/${photoId}`;
    this.#userId = userId;
  }

  /** @param {number} [since] a revision; if omitted, all non-deleted objects are returned */
  getObjects(since) {
    return this.#fetchReply(`objects/?geometry=packed${since === undefined ? "" : `&since=${since}`}`, {});
  }

  /** @param {Edit} edit */
  async postEdit({ id, kind, reverts, action, changes }) {
    const body = JSON.stringify({ id, kind, reverts, action, changes, author: this.#userId });
    const sendRequest = () => {
      const headers = { "Content-Type": "application/json", "X-CSRFToken": this.#http.csrfToken() };
      return this.#fetchReply("edits/?geometry=packed", { method: "POST", headers, body });
    };
    const reply = await sendRequest();
    if (reply.body?.code !== "csrf") return reply;
    await this.#http.renewCsrfToken().catch(() => {});
    return sendRequest();
  }

  /**
   * @param {string} path
   * @param {RequestInit} options
   * @returns {Promise<Reply>}
   */
  async #fetchReply(path, options) {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await this.#http.fetch(`${this.#path}/${path}`, { ...options, signal }).catch(() => null);
    const status = response?.status ?? 0;
    const body = await response?.json().catch(() => undefined);
    if (status === 413) {
      return {
        outcome: "refused",
        status,
        body: { code: "invalid", detail: "The change is too large to send.", ...body },
      };
    }
    return { outcome: classifyResponse(status, body), status, body };
  }
}

/**
 * @param {number} status
 * @param {any} body
 * @returns {Reply["outcome"]}
 */
function classifyResponse(status, body) {
  if (status === 401 || ["csrf", "wrong_account"].includes(body?.code)) return "signed-out";
  // A proxy or a captive portal may respond instead of the server, with any status.
  if (status < 300) return typeof body?.revision === "number" ? "ok" : "offline";
  return status < 500 && body?.code && !RETRYABLE_STATUSES.includes(status) ? "refused" : "offline";
}
