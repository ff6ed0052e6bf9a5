// The workflow buttons in the header, and the banner that describes the last transition.
import { createElement, formatCount } from "../../app/dom.js";

/** @import { Editor } from "../editor.js" */
/** @import { Comments } from "./comments.js" */
/** @import { Review, Status } from "./status.js" */

/** @type {(editor: Editor, review: Review, comments: Comments) => void} */
export function installBar(editor, review, comments) {
  const { commands, slots } = editor;
  const buttons = [
    commands.createButton("review-changes"),
    commands.createButton("reject"),
    commands.createButton("reopen", { label: "Reopen" }),
    commands.createButton("withdraw", { label: "Take back" }),
    commands.createButton("send-back", { label: "Send back" }),
    commands.createButton("approve", { label: "Approve", className: "primary" }),
    commands.createButton("submit", { label: "Submit", className: "primary" }),
  ];
  const next = commands.createButton("next-to-label", { label: "Next to label", className: "primary" });
  // CSS hides the disabled buttons, which apply to other states.
  slots.header.append(createElement("div", { class: "review-steps" }, ...buttons, next));
  editor.on("refresh", () => {
    next.hidden = review.isLabeling || (review.isReviewing && !review.status?.needs_another_reviewer);
  });

  const text = createElement("span");
  const commentsButton = commands.createButton("next-comment", { label: "Comments", className: "small" });
  const banner = createElement("div", { role: "status" }, text, commentsButton);
  function renderBanner() {
    text.textContent = review.status ? describeStatus(review.status) : "";
    if (!text.textContent) return banner.remove();
    banner.className = `review-strip notice ${editor.photo.state}`;
    commentsButton.hidden = !comments.open.length;
    commentsButton.textContent = formatCount(comments.open.length, "open comment");
    if (!banner.isConnected) slots.banner.append(banner);
  }
  review.on("change", renderBanner);
  comments.on("change", renderBanner);
}

/** @param {Status} status */
function describeStatus({ last_step: step, needs_another_reviewer: isWaiting }) {
  if (!step) return "";
  const isReopened = ["approved", "rejected"].includes(step.before);
  const verbs = { changes_requested: "Sent back", approved: "Approved", rejected: "Rejected for a retake" };
  const verb = isReopened ? "Reopened" : verbs[/** @type {keyof typeof verbs} */ (step.after)];
  if (!verb) return isWaiting ? "Submitted. It waits for a reviewer." : "";
  return `${verb}${step.by ? ` by ${step.by}` : ""}${step.note ? `: ${step.note}` : "."}`;
}
