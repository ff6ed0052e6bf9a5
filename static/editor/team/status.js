// The save indicator in the status line.
import { createElement, createIcon, formatCount } from "../../app/dom.js";
import { createOutboxIndicator } from "../sync/outbox-indicator.js";
import { promptLogin } from "./login.js";

/** @import { Editor } from "../editor.js" */
/** @import { Status } from "../sync/session.js" */

const STORAGE_NOTE = "Your changes are kept in this browser, also if you close it.";

/**
 * @param {Status} status
 * @returns {[icon: string, text: string, tip: string]}
 */
function describeSaveStatus({ state, unsaved, refused, atRisk }) {
  const waiting = unsaved ? ` · ${formatCount(unsaved, "change")} waiting` : "";
  if (atRisk && state !== "saving") {
    return [
      "triangle-alert",
      `Keep this tab open${waiting}`,
      "This browser cannot store them, and they are not saved yet.",
    ];
  }
  /** @type {Record<Status["state"], [string, string, string]>} */
  const byState = {
    saved: ["cloud-check", "Saved", "The server has all of your changes."],
    saving: ["cloud-upload", unsaved > 1 ? `Saving ${unsaved}…` : "Saving…", STORAGE_NOTE],
    offline: ["cloud-off", `Offline${waiting}`, `You can carry on. ${STORAGE_NOTE}`],
    "signed-out": ["log-in", `Log in again${waiting}`, `Your login has ended. ${STORAGE_NOTE}`],
    "no-access": [
      "lock",
      `No access${waiting}`,
      `The photo is in the bin, or you are no longer a member. ${STORAGE_NOTE}`,
    ],
    refused: ["triangle-alert", `${formatCount(refused, "change")} not saved`, "They wait for you to decide."],
  };
  return byState[state];
}

/**
 * @param {Editor} editor
 * @param {() => void} openConflictDialog
 */
export function installSaveStatus(editor, openConflictDialog) {
  const { session, page } = editor;
  const chip = createElement("button", { type: "button", id: "save-state" });
  // Screen readers announce errors only, not each save.
  const alert = createElement("span", { class: "visually-hidden", role: "status" });
  editor.slots.status.append(chip, createOutboxIndicator(page.user.id, editor.photo.id), alert);

  chip.addEventListener("click", () => {
    if (session.status.state === "signed-out") promptLogin(page.user.name).then(() => session.retry());
    else if (session.status.refused) openConflictDialog();
    else session.retry();
  });

  const renderStatus = () => {
    const { state, atRisk } = session.status;
    const [iconName, text, tip] = describeSaveStatus(session.status);
    chip.replaceChildren(createIcon(iconName), text);
    Object.assign(chip.dataset, { state, tip, atRisk });
    alert.textContent = state === "saved" || state === "saving" ? "" : `${text}. ${tip}`;
  };
  session.on("status", renderStatus);
  renderStatus();
}
