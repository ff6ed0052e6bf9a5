// Sends the outbox edits of photos that are not open in this page, and lists those still unsaved.
import { showDialog } from "../../app/dialog.js";
import { createElement, createIcon, formatCount } from "../../app/dom.js";
import { browser } from "./browser.js";
import { flushOutbox } from "./sender.js";

/** @import { StoredEdit } from "./outbox.js" */

const RETRY_MS = 5000;

/**
 * Returns an indicator that is visible only while the outbox has unsaved edits.
 * @param {number} user 0 if nobody is logged in
 * @param {number} [openPhotoId] skipped, since this page's session sends its edits
 */
export function createOutboxIndicator(user, openPhotoId) {
  const list = createElement("div", { id: "waiting-edits", class: "menu", popover: "auto" });
  const button = createElement("button", { type: "button", class: "badge warning", popovertarget: list.id });
  const widget = createElement("div", { hidden: true }, button, list);
  let timer = 0;
  let renderedState = "";

  async function flushAndRender() {
    // Without IndexedDB there is no outbox to flush.
    await flushOutbox(user, browser, openPhotoId).catch(() => {});
    const stored = await browser.outbox.read().catch(() => []);
    const edits = stored.filter((edit) => edit.user !== user || edit.photo !== openPhotoId);
    clearTimeout(timer);
    if (edits.length) timer = setTimeout(flushAndRender, RETRY_MS);
    const state = JSON.stringify(edits.map(({ id, refusal }) => [id, refusal]));
    if (state !== renderedState) renderList(edits);
    renderedState = state;
  }

  /** @param {StoredEdit[]} edits */
  function renderList(edits) {
    const ownEdits = edits.filter((edit) => edit.user === user);
    const photos = [...new Set(ownEdits.map(({ photo }) => photo))].map((id) =>
      ownEdits.filter(({ photo }) => photo === id),
    );
    const otherAccountCount = edits.length - ownEdits.length;
    const note = `${formatCount(otherAccountCount, "change")} will be saved when the account that made ${otherAccountCount > 1 ? "them" : "it"} logs in here.`;
    list.replaceChildren(
      ...photos.flatMap((photoEdits) => createPhotoRows(photoEdits, flushAndRender)),
      ...(otherAccountCount ? [createElement("p", { class: "notice" }, note)] : []),
    );
    button.replaceChildren(createIcon("cloud-off"), `${formatCount(edits.length, "change")} not saved`);
    widget.hidden = !edits.length;
  }

  for (const type of ["online", "focus"]) addEventListener(type, flushAndRender);
  flushAndRender();
  return widget;
}

/** @type {(edits: StoredEdit[], onDiscard: () => void) => HTMLElement[]} */
function createPhotoRows(edits, onDiscard) {
  const [{ photo, photoName }] = edits;
  const refusal = edits.find((edit) => edit.refusal)?.refusal;
  const count = formatCount(edits.length, "change");
  const state = refusal ? "for you to decide about" : "waiting for the server";
  const link = createElement(
    "a",
    { href: `/photos/${photo}/` },
    createIcon("image"),
    `${photoName}: ${count} ${state}`,
  );
  if (refusal?.code !== "not_found") return [link];

  // The editor cannot open this photo, so the choice is offered here.
  const discardEdits = async () => {
    const body = [`${photoName} is in the bin, or you are no longer a member. If that changes, open it to save them.`];
    if (!(await showDialog({ title: `Discard ${count}?`, body, confirm: "Discard", danger: true }))) return;
    await browser.outbox.write({ dropped: edits.map(({ id }) => id) });
    onDiscard();
  };
  return [
    link,
    createElement(
      "button",
      { type: "button", onclick: discardEdits },
      createIcon("trash-2"),
      `Discard those on ${photoName}`,
    ),
  ];
}
