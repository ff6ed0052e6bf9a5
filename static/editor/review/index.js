// The review feature: workflow transitions, comments and active-time tracking.
import { addStylesheet } from "../ui/controls.js";
import { trackActiveTime } from "./active-time.js";
import { installBar } from "./bar.js";
import { installComments } from "./comments.js";
import { installExaminationNotice } from "./examination.js";
import { Review } from "./status.js";
import { addTransitionCommands } from "./transitions.js";

/** @import { Editor } from "../editor.js" */

/** @param {Editor} editor */
export async function installFeature(editor) {
  addStylesheet(new URL("./review.css", import.meta.url));
  const review = new Review(editor);
  addTransitionCommands(editor, review);
  const comments = installComments(editor, review);
  installBar(editor, review, comments);
  installExaminationNotice(editor, review);
  trackActiveTime(editor, review);
  await Promise.all([review.load(), comments.load()]);
}
