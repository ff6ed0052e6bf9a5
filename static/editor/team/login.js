// Reauthenticates without leaving the page, which preserves the undo stack and any draft shape.
import { UNREACHABLE, getCsrfToken } from "../../app/api.js";
import { showDialog } from "../../app/dialog.js";
import { createElement } from "../../app/dom.js";
import { LOGIN_URL } from "../sync/browser.js";

/**
 * @param {string} username
 * @returns {Promise<boolean>} false if the user cancelled
 */
export async function promptLogin(username) {
  for (let errorMessage = ""; ;) {
    const name = createElement("input", {
      name: "username",
      value: username,
      readonly: true,
      autocomplete: "username",
    });
    const password = createElement("input", {
      name: "password",
      type: "password",
      autocomplete: "current-password",
      required: true,
      autofocus: true,
    });
    const fields = await showDialog({
      title: "Log in again",
      body: [
        "Your changes are kept in this browser, and are saved as soon as you are logged in.",
        createElement("label", {}, "Username", name),
        createElement("label", {}, "Password", password),
        errorMessage && createElement("p", { class: "notice danger", role: "alert" }, errorMessage),
      ].filter(Boolean),
      confirm: "Log in",
    });
    if (!fields) return false;
    errorMessage = await submitLogin(fields).catch(() => UNREACHABLE.detail);
    if (!errorMessage) return true;
  }
}

/**
 * Posts `fields` to the login view, so that all of its validation applies.
 * @param {FormData} fields
 * @returns {Promise<string>} the error message, or "" on success
 */
async function submitLogin(fields) {
  await fetch(LOGIN_URL); // for a CSRF cookie
  const headers = { "X-CSRFToken": getCsrfToken() };
  const response = await fetch(LOGIN_URL, { method: "POST", body: fields, headers, redirect: "manual" });
  if (response.type === "opaqueredirect") return "";
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return page.querySelector("[role=alert], .errorlist")?.textContent?.trim() || "That did not log you in.";
}
