/** Restores a class, optionally under a new name, and its objects. */

import { callApi } from "../app/api.js";
import { showDialog } from "../app/dialog.js";
import { createElement, formatCount } from "../app/dom.js";
import { refreshPage } from "../app/live.js";
import { showToast } from "../app/toast.js";
import { postBulkAction } from "./bulk-actions.js";

/** @typedef {{object_count: number, approved_objects: number, approved_photos: number}} Counts */

/**
 * @param {string} url the class's restore route
 * @param {string} [binnedName] its name if it is in the bin; otherwise only objects are restored
 */
export async function restoreClass(url, binnedName) {
  /** @type {Counts} */
  const counts = await callApi("GET", url);
  const nameInput = createElement("input", { name: "name", value: binnedName, maxlength: 200, required: true });
  const fields = await showDialog({
    title: `Restore ${binnedName ?? "the objects"}`,
    body: [binnedName && createElement("label", {}, "Name", nameInput), renderOptions(counts, Boolean(binnedName))],
    confirm: "Restore",
  });
  if (!fields) return;
  const result = await postBulkAction(url, Object.fromEntries(fields));
  if (!result) return showToast("Nothing was restored.");
  refreshPage();
  const skippedCount = fields.get("objects") === "all" ? 0 : counts.approved_objects;
  const restored = result.job ? counts.object_count - skippedCount : 0;
  const remaining = counts.object_count - restored;
  const sentences = [
    binnedName && "The class is restored.",
    restored && `Restoring ${formatCount(restored, "object")}.`,
    remaining && `${formatCount(remaining, "object stays", "objects stay")} away: see “Restore objects” under Classes.`,
  ];
  showToast(sentences.filter(Boolean).join(" ") || "No objects are left to restore.");
}

/** @type {(counts: Counts, isBinned: boolean) => HTMLElement} */
function renderOptions({ object_count: total, approved_objects: approved, approved_photos: photoCount }, isBinned) {
  if (!total)
    return createElement(
      "p",
      { class: "muted" },
      "It has no objects to restore. Those changed since stay as they are.",
    );
  /** @type {(value: string, text: string) => HTMLElement} */
  const renderOption = (value, text) =>
    createElement(
      "label",
      {},
      createElement("input", { type: "radio", name: "objects", value, checked: value === "all" }),
      text,
    );
  const reopening = photoCount ? `, which reopens ${formatCount(photoCount, "approved photo")}` : "";
  return createElement(
    "fieldset",
    { class: "stack" },
    createElement("legend", {}, "Objects that nobody has changed since"),
    renderOption("all", `Restore ${formatCount(total, "object")}${reopening}`),
    approved > 0 &&
      approved < total &&
      renderOption("unapproved", `Restore only the ${formatCount(total - approved, "object")} on unapproved photos`),
    isBinned && renderOption("none", "Restore none"),
  );
}
