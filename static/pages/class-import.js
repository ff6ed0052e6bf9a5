/** The "Add many" dialog. A list that does more than add plain classes is previewed before it is applied. */

import { callApi } from "../app/api.js";
import { createElement, formatCount, formatNonzeroCounts, getElement } from "../app/dom.js";
import { refreshPage } from "../app/live.js";
import { showToast } from "../app/toast.js";

/**
 * @typedef {object} ImportResult
 * @property {number} added
 * @property {number} updated
 * @property {number} unchanged
 * @property {FlagChange[]} flag_changes
 * @property {string[]} unread_columns
 * @property {string[]} unread_lines
 */
/** @typedef {{name: string, flag: string, before: boolean | null, after: boolean}} FlagChange */

/** @param {HTMLDialogElement} dialog */
export function connectClassImport(dialog) {
  const form = /** @type {HTMLFormElement} */ (dialog.querySelector("form"));
  const button = /** @type {HTMLButtonElement} */ (form.querySelector(".primary"));
  const [output, defaultLabel] = [getElement("import-preview"), button.textContent];
  /** The preview on screen as JSON, or "". */
  let shownPreview = "";

  /** @type {(nodes: Node[], preview?: string) => void} */
  function setOutput(nodes, preview = "") {
    shownPreview = preview;
    output.replaceChildren(...nodes);
    output.hidden = !nodes.length;
    button.textContent = preview ? "Apply these changes" : defaultLabel;
  }

  async function submitList() {
    const body = new FormData(form);
    // Fetched again on confirmation, since another owner may have changed a flag meanwhile.
    const preview = await callApi("POST", `${form.dataset.url}preview/`, body);
    const [nodes, json] = [renderPreview(preview), JSON.stringify(preview)];
    if (nodes.length && json !== shownPreview) return setOutput(nodes, json);
    const { added, updated, unchanged } = await callApi("POST", `${form.dataset.url}`, body);
    dialog.close();
    form.reset();
    showToast(`${formatCount(added, "class", "classes")} added${formatNonzeroCounts({ updated, unchanged })}.`);
    refreshPage();
  }

  form.addEventListener("input", () => setOutput([]));
  dialog.addEventListener("close", () => setOutput([]));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    await submitList().catch(({ message }) =>
      setOutput([createElement("p", { class: "notice danger", role: "alert" }, message)]),
    );
    form.ariaBusy = null;
  });
  // The second click of a double click must not confirm a preview that has only just appeared.
  button.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
}

/**
 * @param {ImportResult} result
 * @returns {Node[]} none if there is nothing to confirm
 */
function renderPreview({ added, updated, unchanged, flag_changes: changes, unread_columns, unread_lines }) {
  const cleared = changes.filter(({ flag, after }) => flag === "quarantine" && !after);
  const others = changes.filter((change) => !cleared.includes(change));
  const notices = [
    renderNotice("warning", "Columns that are not read", unread_columns),
    renderNotice("warning", "Lines above the headings, which are not read", unread_lines),
    renderNotice("danger", "Quarantine flags that are cleared, which hides undecided finds", cleared.map(formatChange)),
    renderNotice("", "Flags that change", others.map(formatChange)),
  ].flat();
  if (!notices.length && !updated) return [];
  const counts = formatNonzeroCounts({ "to update": updated, unchanged });
  return [
    createElement("p", {}, `Nothing is saved yet: ${formatCount(added, "class", "classes")} to add${counts}.`),
    ...notices,
  ];
}

/** @type {(kind: string, title: string, items: string[]) => Node[]} */
function renderNotice(kind, title, items) {
  const list = createElement("ul", {}, ...items.map((item) => createElement("li", {}, item)));
  return items.length
    ? [createElement("div", { class: `notice ${kind}` }, createElement("strong", {}, title), list)]
    : [];
}

/** @param {FlagChange} change */
function formatChange({ name, flag, before, after }) {
  return before === null ? `${name} (new): ${flag}` : `${name}: ${flag} ${after ? "no → yes" : "yes → no"}`;
}
