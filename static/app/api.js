/** REST API requests, authenticated by the session cookie. */

export class ApiError extends Error {
  /**
   * @param {number} status 0 when the server could not be reached
   * @param {{code?: string, detail?: string} & Record<string, any>} body
   */
  constructor(status, body) {
    super(body.detail ?? `The server answered with error ${status}.`);
    this.status = status;
    this.code = body.code ?? "";
    this.body = body;
  }
}

export const UNREACHABLE = { code: "unreachable", detail: "The server cannot be reached. Check the network." };

/** Returns the CSRF cookie. Not cached, because a login in another tab replaces it. */
export function getCsrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
}

/**
 * @param {string} method
 * @param {string} url
 * @param {unknown} [body] sent as JSON, unless it is FormData
 * @param {{signal?: AbortSignal}} [options]
 * @returns {Promise<any>} the parsed response body; rejects with an ApiError
 */
export async function callApi(method, url, body, { signal } = {}) {
  const isForm = body instanceof FormData;
  const headers = { "X-CSRFToken": getCsrfToken(), ...(isForm ? {} : { "Content-Type": "application/json" }) };
  let response, text;
  try {
    response = await fetch(url, { method, headers, signal, body: isForm ? body : JSON.stringify(body) });
    text = await response.text();
  } catch (error) {
    throw signal?.aborted ? error : new ApiError(0, UNREACHABLE);
  }
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const responseBody = isJson && text ? JSON.parse(text) : null;
  if (!response.ok) throw new ApiError(response.status, responseBody ?? {});
  return responseBody;
}
