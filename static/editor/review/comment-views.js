// The Comments panel, and the pins of open comments on the photo and the minimap.

import { createElement } from "../../app/dom.js";

/** @import { Editor } from "../editor.js" */
/** @import { Comment, Comments } from "./comments.js" */

const TIME_FORMAT = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "numeric",
});

/** @type {(editor: Editor, comments: Comments, mayResolve: boolean) => void} */
export function installCommentPanel(editor, comments, mayResolve) {
  const { commands } = editor;
  const list = createElement("ol", { class: "comment-list" });
  const empty = createElement(
    "p",
    { class: "muted" },
    "No comments. Select an object or pick a spot to pin one there.",
  );
  const controls = createElement(
    "div",
    { class: "row" },
    commands.createButton("comment", { label: "Comment" }),
    createElement("span", { class: "spacer" }),
    commands.createButton("previous-comment"),
    commands.createButton("next-comment"),
  );
  const content = createElement("div", { class: "comments stack" }, controls, empty, list);
  const panel = editor.panels.add({
    id: "comments",
    title: "Comments",
    icon: "message-square",
    keys: ["alt+5"],
    content,
  });

  /** @param {Comment} comment */
  function createRow(comment) {
    const { id, author, text, resolved_by: resolver } = comment;
    const toggleResolved = () => editor.runAction(() => comments.setResolved(comment, !resolver));
    return createElement(
      "li",
      { class: resolver ? "resolved" : null, "aria-current": id === comments.currentId },
      createElement(
        "button",
        { type: "button", id: `comment-${id}`, class: "comment-text", onclick: () => comments.goToComment(comment) },
        createElement("span", { class: "comment-number" }, comments.all.indexOf(comment) + 1),
        createElement("span", {}, text),
      ),
      createElement(
        "small",
        { class: "muted" },
        `${author}, ${TIME_FORMAT.format(new Date(comment.created_at))}`,
        resolver && ` · resolved by ${resolver}`,
      ),
      mayResolve &&
        createElement(
          "button",
          { type: "button", id: `resolve-${id}`, class: "small", onclick: toggleResolved },
          resolver ? "Unresolve" : "Resolve",
        ),
    );
  }

  comments.on("change", () => {
    const focused = list.contains(document.activeElement) ? document.activeElement?.id : "";
    list.replaceChildren(
      ...[...comments.open, ...comments.all.filter((comment) => comment.resolved_by)].map(createRow),
    );
    if (focused) document.getElementById(focused)?.focus();
    empty.hidden = comments.all.length > 0;
    panel.setBadge(comments.open.length);
  });
  comments.on("visit", () => {
    panel.show();
    list.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  });
}

const PIN_STYLE = { fill: "#fbbf24", stroke: "#111827", width: 1.5 };
const LABEL_BACKGROUND = "#111827e8";
const MAX_EXCERPT_LENGTH = 60;

/** @type {(editor: Editor, comments: Comments) => void} */
export function installPins(editor, comments) {
  editor.renderer.addLayer((painter) => {
    comments.all.forEach((comment, index) => {
      if (comment.resolved_by) return;
      const { id, text, object } = comment;
      const isCurrent = id === comments.currentId || (object !== null && object === editor.selection.only);
      const excerpt = text.length > MAX_EXCERPT_LENGTH ? `${text.slice(0, MAX_EXCERPT_LENGTH)}…` : text;
      painter.drawDot(comments.getPosition(comment), isCurrent ? 7 : 5, PIN_STYLE);
      painter.drawLabel(
        comments.getPosition(comment),
        isCurrent ? `${index + 1}  ${excerpt}` : `${index + 1}`,
        LABEL_BACKGROUND,
      );
    });
  });
  editor.minimap.addLayer((painter) =>
    comments.open.forEach((comment) => painter.drawDot(comments.getPosition(comment), 3, PIN_STYLE)),
  );
  comments.on("change", () => editor.minimap.redraw());
}
