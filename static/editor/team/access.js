// Blocks the editor after the user loses access or is given a lower role, since the server would reject edits.
import { createElement, formatCount } from "../../app/dom.js";
import { showToast } from "../../app/toast.js";

/** @import { Editor } from "../editor.js" */
/** @typedef {{title: string, detail: string, action: HTMLElement}} Restriction */

const ROLES = ["viewer", "labeler", "reviewer", "owner"];

/** @param {Editor} editor */
export function watchAccess(editor) {
  const { session, page } = editor;
  const dialog = createElement("dialog", { role: "alertdialog", closedby: "none" });
  document.body.append(dialog);
  let role = page.role;
  let hasAccess = true;

  /** @returns {Restriction | undefined} */
  function getRestriction() {
    if (!hasAccess) {
      return {
        title: "You no longer have access to this photo",
        detail: "You were removed from the project, or the photo is in the bin. Ask the project’s owner.",
        action: createElement("a", { class: "button primary", href: "/" }, "All projects"),
      };
    }
    if (ROLES.indexOf(role) >= ROLES.indexOf(page.role)) return undefined;
    return {
      title: `Your role is now ${role}`,
      detail: "Reload the page to continue with that role.",
      action: createElement("button", { type: "button", class: "primary", onclick: reloadPage }, "Reload"),
    };
  }

  function renderDialog() {
    const restriction = getRestriction();
    if (!restriction && !dialog.open) return;
    editor.setLock("access", restriction ? "Read-only: your access has changed." : "");
    if (!restriction) return dialog.close();
    const { title, detail, action } = restriction;
    const { unsaved, atRisk } = session.status;
    const storage = atRisk ? "Unsaved changes exist only in this tab." : "Unsaved changes are kept in this browser.";
    const notice = `${formatCount(unsaved, "change is", "changes are")} not saved. ${storage}`;
    dialog.ariaLabel = title;
    dialog.replaceChildren(
      createElement(
        "div",
        { class: "stack" },
        createElement("h2", {}, title),
        createElement("p", {}, detail),
        unsaved > 0 && createElement("p", { class: "notice warning" }, notice),
        createElement("div", { class: "row end" }, action),
      ),
    );
    if (!dialog.open) dialog.showModal();
  }

  function applyStatus() {
    const { state } = session.status;
    // Being offline does not change the access state.
    if (state !== "offline") hasAccess = state !== "no-access";
    renderDialog();
  }

  session.on("status", applyStatus);
  session.on("heartbeat", (heartbeat) => {
    if (heartbeat.role === role) return;
    role = heartbeat.role;
    renderDialog();
    if (!getRestriction()) showToast(`Your role is now ${role}.`, { action: { label: "Reload", run: reloadPage } });
  });
  // Escape closes the dialog in browsers without `closedby`.
  dialog.addEventListener("close", renderDialog);
  applyStatus();
}

const reloadPage = () => location.reload();
