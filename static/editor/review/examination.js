// The notice on an unexamined photo, and the user's declaration that it is labelled by hand.
import { showDialog } from "../../app/dialog.js";
import { createElement } from "../../app/dom.js";

/** @import { Editor } from "../editor.js" */
/** @import { Review } from "./status.js" */

/** @type {(editor: Editor, review: Review) => void} */
export function installExaminationNotice(editor, review) {
  const handleClick = () => editor.runAction(() => declareLabelledByHand(editor, review));
  const button = createElement(
    "button",
    { type: "button", class: "small", onclick: handleClick },
    "I have labelled it by hand",
  );
  const text = createElement(
    "span",
    {},
    createElement("strong", {}, "Not examined."),
    " No pre-label has finished, so seeds may be missing.",
  );
  const notice = createElement("div", { class: "examination-notice notice warning", role: "status" }, text, button);
  function renderNotice() {
    button.hidden = Boolean(editor.readOnly);
    if (editor.photo.examined_by) notice.remove();
    else if (!notice.isConnected) editor.slots.banner.append(notice);
  }
  for (const type of ["photo", "lock"]) editor.on(type, renderNotice);
  renderNotice();
}

/** @type {(editor: Editor, review: Review) => Promise<boolean>} Resolves with false if the user cancels. */
export async function declareLabelledByHand(editor, review) {
  const body = ["No pre-label has examined this photo. Have you searched all of it, and outlined every object on it?"];
  if (!(await showDialog({ title: "Labelled by hand?", body, confirm: "Yes, every object" }))) return false;
  await review.waitUntilSaved();
  await review.postTransition("labelled-by-hand");
  return true;
}
