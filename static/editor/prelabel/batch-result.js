// The toast after a batch pre-label request, on the Photos and Pre-labels pages.
import { formatCount } from "../../app/dom.js";
import { showToast } from "../../app/toast.js";

/** @type {Record<string, string>} */
const REASONS = {
  in_review: "in review",
  approved: "approved",
  rejected: "rejected for a retake",
  in_bin: "in the bin",
  waiting: "already waiting",
};

/** @param {{queued: number, left_out_reasons: Record<string, number>}} result */
export function showBatchResult({ queued, left_out_reasons }) {
  const reasons = Object.entries(left_out_reasons).map(
    ([reason, count]) => `${count.toLocaleString("en")} ${REASONS[reason]}`,
  );
  const sentences = [
    queued ? `Queued ${formatCount(queued, "photo")}.` : "No photo was queued.",
    reasons.length > 0 && `Left out: ${reasons.join(", ")}.`,
    left_out_reasons.in_review && "A photo in review must be sent back first.",
  ];
  showToast(sentences.filter(Boolean).join(" "), { error: !queued && reasons.length > 0 });
}
