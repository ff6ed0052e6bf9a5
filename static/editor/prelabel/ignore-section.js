// The Pre-label panel's list of ignore regions. Each change is stored at once.
import { showDialog } from "../../app/dialog.js";
import { createElement, createIcon } from "../../app/dom.js";
import { pickRegion } from "../tools/pick.js";
import { formatLength } from "../units.js";

/** @import { Editor } from "../editor.js" */
/** @import { Box } from "../geometry/measure.js" */
/** @import { IgnoreRegion, IgnoreRegions } from "./ignore-regions.js" */

/** @type {(editor: Editor, regions: IgnoreRegions) => HTMLElement} */
export function createIgnoreSection(editor, regions) {
  const { page, commands } = editor;
  const isOwner = page.role === "owner";
  const list = createElement("ul");

  commands.addGroup("Pre-labels", [
    {
      id: "add-ignore-region",
      title: "Ignore a region of this photo",
      icon: "plus",
      keys: ["alt+i"],
      edits: true,
      async run() {
        const box = await pickRegion(editor, "Drag a box around what to ignore.");
        if (box) await regions.add(box);
      },
    },
  ]);

  /** @param {IgnoreRegion} region */
  async function moveToProject(region) {
    const body = ["Pre-labels and Missed checks will leave it out on every photo, and exports will paint it grey."];
    const question = { title: "Ignore this region on all photos?", body, confirm: "Ignore on all photos" };
    if (await showDialog(question)) await regions.moveToProject(region);
  }

  /** @type {(label: string, iconName: string, action: () => unknown) => HTMLElement} */
  function createAction(label, iconName, action) {
    const attributes = { type: "button", class: "quiet square", "aria-label": label, "data-tip": label };
    const handleClick = () => editor.runAction(action);
    return createElement(
      "button",
      { ...attributes, disabled: Boolean(editor.readOnly), onclick: handleClick },
      createIcon(iconName),
    );
  }

  /** @type {(box: Box, scope: string, ...actions: (HTMLElement | false)[]) => HTMLElement} */
  function createRow(box, scope, ...actions) {
    const size = [box[2] - box[0], box[3] - box[1]].map((side) => formatLength(side, editor.photo.mm_per_pixel));
    const text = createElement(
      "span",
      { class: "name" },
      size.join(" × "),
      createElement("small", { class: "muted" }, scope),
    );
    const handleClick = () => editor.view.zoomToBox(box);
    return createElement(
      "li",
      {},
      createElement("button", { type: "button", class: "quiet go-to-region", onclick: handleClick }, text),
      ...actions,
    );
  }

  /** @param {IgnoreRegion} region */
  const createPhotoRow = (region) =>
    createRow(
      region.box,
      region.created_by ? `This photo, by ${region.created_by}` : "This photo",
      isOwner && createAction("Ignore on all photos", "images", () => moveToProject(region)),
      createAction("Remove this region", "x", () => regions.remove(region)),
    );

  const projectUrl = `/projects/${encodeURIComponent(page.project.slug)}/prelabels/`;
  /** @param {Box} box */
  const createProjectRow = (box) =>
    createRow(box, "All photos", isOwner && createElement("a", { href: projectUrl }, "Change"));

  const renderList = () =>
    list.replaceChildren(...regions.photoRegions.map(createPhotoRow), ...regions.projectBoxes.map(createProjectRow));
  regions.on("change", renderList);
  // "lock" is also emitted when the photo's scale changes.
  editor.on("lock", renderList);

  return createElement(
    "fieldset",
    { class: "ignore-regions" },
    createElement("legend", {}, "Regions to ignore"),
    createElement(
      "small",
      { class: "muted" },
      "A ruler, a tag or the belt’s edge. The next run leaves out objects centred there.",
    ),
    list,
    commands.createButton("add-ignore-region", { label: "Add a region", className: "small" }),
  );
}
