// Submit, approve, send back, reject and reopen.
import { ApiError } from "../../app/api.js";
import { promptAndSubmit, showDialog } from "../../app/dialog.js";
import { formatCount } from "../../app/dom.js";
import { UserError } from "../errors.js";
import { showChanges } from "../history/index.js";
import { declareLabelledByHand } from "./examination.js";
import { goToNextInQueue, goToNextToLabel, showLastOutcome } from "./navigation.js";

/** @import { Editor } from "../editor.js" */
/** @import { Review } from "./status.js" */

/** @typedef {(editor: Editor, review: Review) => Promise<void>} Transition */

/** @type {(editor: Editor, review: Review) => void} */
export function addTransitionCommands(editor, review) {
  let isBusy = false;
  /** @type {(transition: Transition) => () => Promise<void>} Ignores calls while one is running, such as a double press. */
  const runExclusively = (transition) => async () => {
    if (isBusy) return;
    isBusy = true;
    await transition(editor, review).finally(() => (isBusy = false));
  };
  editor.commands.addGroup("Review", [
    {
      id: "submit",
      title: "Submit for review",
      icon: "send",
      keys: ["mod+enter"],
      enabled: () => review.isLabeling,
      run: runExclusively(submitPhoto),
    },
    {
      id: "approve",
      title: "Approve, and go to the next in the queue",
      icon: "check",
      keys: ["mod+enter"],
      enabled: () => review.isReviewing && review.status?.needs_another_reviewer === false,
      run: runExclusively(approvePhoto),
    },
    {
      id: "send-back",
      title: "Send back, and go to the next in the queue",
      icon: "corner-up-left",
      keys: ["mod+backspace"],
      enabled: () => review.isReviewing && review.status?.own_submission === false,
      run: runExclusively(sendBack),
    },
    {
      id: "next-to-label",
      title: "Go to my next photo to label",
      icon: "arrow-right",
      keys: ["mod+shift+enter"],
      enabled: () => review.mayLabel,
      run: runExclusively(goToNextToLabel),
    },
    {
      id: "withdraw",
      title: "Take my submission back",
      keys: ["shift+w"],
      enabled: () => review.mayLabel && editor.photo.state === "in_review" && review.status?.own_submission === true,
      run: runExclusively(() => review.postTransition("withdraw")),
    },
    {
      id: "reject",
      title: "Reject the photo for a retake",
      icon: "camera-off",
      keys: ["shift+r"],
      enabled: () => review.isLabeling || review.isReviewing,
      run: runExclusively(rejectPhoto),
    },
    {
      id: "reopen",
      title: "Reopen the photo",
      icon: "lock-open",
      keys: ["shift+r"],
      enabled: () => review.mayReview && ["approved", "rejected"].includes(editor.photo.state),
      run: runExclusively(reopenPhoto),
    },
    {
      id: "review-changes",
      title: "Show what changed since the last review, or the pre-label",
      icon: "git-compare",
      keys: ["shift+d"],
      run() {
        const since = review.status?.reviewed_revision ?? "prelabel";
        return showChanges({ since, label: since === "prelabel" ? "the pre-label" : "the last review" });
      },
    },
  ]);
  showLastOutcome();
}

/** @param {Editor} editor */
const getAllUnnamed = (editor) => [...editor.store.objects.values()].filter((object) => object.class === null);

/** @type {Transition} */
async function submitPhoto(editor, review) {
  await review.waitUntilSaved();
  if (!editor.photo.examined_by && !(await declareLabelledByHand(editor, review))) return;
  const unnamedCount = getAllUnnamed(editor).length;
  const title = `${formatCount(unnamedCount, "object is", "objects are")} unnamed`;
  const body = ["The photo cannot be approved until every object has a class. The reviewer would have to name them."];
  if (!unnamedCount || (await showDialog({ title, body, confirm: "Submit anyway" })))
    await review.postTransition("submit");
}

/** @type {Transition} */
async function approvePhoto(editor, review) {
  if (editor.objects !== editor.store.objects) throw new UserError("Go back to the current revision to approve it.");
  const revision = await review.waitUntilSaved();
  await requireChangesSeen(editor, review);
  /** @type {{revision: number, reason?: string, not_screened?: boolean}} */
  const approval = { revision };
  for (;;) {
    try {
      await review.postTransition("approve", approval);
      break;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (!(await handleApprovalError(editor, review, error, approval))) return;
    }
  }
  await goToNextInQueue(editor, `Approved ${editor.photo.name}.`);
}

/** @type {Transition} Throws if there are unseen remote edits, which may have been off screen. */
async function requireChangesSeen(editor, review) {
  const { others_revision: latest } = await review.load();
  if (latest <= review.seenRevision) return;
  await showChanges({ since: review.seenRevision, label: "you last looked" });
  review.seenRevision = latest;
  throw new UserError("Someone else changed this photo while you had it open. Look at the changes, then approve.");
}

/**
 * Prompts for what the rejected request lacks, and adds it to `approval`. Resolves with false if the user cancels.
 * @type {(editor: Editor, review: Review, error: ApiError, approval: object) => Promise<boolean>}
 */
async function handleApprovalError(editor, review, error, approval) {
  if (error.code === "not_examined") return declareLabelledByHand(editor, review);
  if (error.code === "not_screened") {
    Object.assign(approval, { not_screened: true });
    const body = [error.message, "The lot's report says so, and is not final until the photo has been screened."];
    return Boolean(await showDialog({ title: "Approve as not screened?", body, confirm: "Approve as not screened" }));
  }
  if (error.code === "open_checks" && !("reason" in approval)) {
    const dialogOptions = {
      title: "Approve without clearing the checks?",
      intro: error.message,
      confirm: "Approve anyway",
    };
    return promptAndSubmit(dialogOptions, async (reason) => Object.assign(approval, { reason }));
  }
  if (error.code === "moved_on") await requireChangesSeen(editor, review);
  if (error.code === "unnamed") editor.goToObject(getAllUnnamed(editor)[0]?.id);
  if (error.code === "flagged") await editor.commands.run("next-check");
  throw error;
}

/** @type {Transition} */
async function sendBack(editor, review) {
  await review.waitUntilSaved();
  const dialogOptions = { title: "Send back for changes", confirm: "Send back" };
  if (await promptAndSubmit(dialogOptions, (reason) => review.postTransition("send-back", { reason }))) {
    await goToNextInQueue(editor, `Sent back ${editor.photo.name}.`);
  }
}

/** @type {Transition} */
async function rejectPhoto(editor, review) {
  if (editor.photo.lot_locked && !review.mayReview) {
    throw new UserError("The lot has a submitted photo or a find, so only a reviewer can reject. Comment, and submit.");
  }
  await review.waitUntilSaved();
  const { isReviewing } = review;
  const intro = "The photo is locked, and no longer counts in its lot. A reviewer can reopen it.";
  const dialogOptions = { title: "Reject for a retake", intro, confirm: "Reject", danger: true };
  const isRejected = await promptAndSubmit(dialogOptions, (reason) => review.postTransition("reject", { reason }));
  if (isRejected && isReviewing) await goToNextInQueue(editor, `Rejected ${editor.photo.name}.`);
}

/** @type {Transition} */
async function reopenPhoto(editor, review) {
  const isApproved = editor.photo.state === "approved";
  const intro = isApproved ? "It loses its approval and returns to the queue." : "It returns to labeling.";
  const dialogOptions = { title: "Reopen the photo?", intro, confirm: "Reopen", isOptional: true };
  await promptAndSubmit(dialogOptions, (reason) => review.postTransition("reopen", { reason }));
}
