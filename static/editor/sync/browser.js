import { getCsrfToken } from "../../app/api.js";
import { Outbox } from "./outbox.js";

export const LOGIN_URL = "/login/";

/** @type {import("./session.js").Environment} */
export const browser = {
  http: {
    fetch: (url, options) => fetch(url, options),
    csrfToken: getCsrfToken,
    renewCsrfToken: () => fetch(LOGIN_URL),
  },
  outbox: new Outbox(),
  timers: window,
  openSocket: (path) => new WebSocket(`${location.origin.replace(/^http/, "ws")}${path}`),
};
