// The Pre-label panel: previews a recipe on the viewport, and runs it on the photo.
import { callApi } from "../../app/api.js";
import { createElement } from "../../app/dom.js";
import { showToast } from "../../app/toast.js";
import { addStylesheet } from "../ui/controls.js";
import { RecipeForm } from "./form.js";
import { installIgnoreOverlay } from "./ignore-overlay.js";
import { IgnoreRegions } from "./ignore-regions.js";
import { createIgnoreSection } from "./ignore-section.js";
import { JobMonitor } from "./job.js";
import { Preview } from "./preview.js";

/** @import { Editor } from "../editor.js" */

/** @param {Editor} editor */
export async function installFeature(editor) {
  const regions = new IgnoreRegions(editor);
  installIgnoreOverlay(editor, regions);
  if (editor.page.role !== "viewer") installPanel(editor, regions);
  await regions.load();
}

/** @type {(editor: Editor, regions: IgnoreRegions) => void} */
function installPanel(editor, regions) {
  const { page, commands } = editor;
  addStylesheet(new URL("../../css/prelabels.css", import.meta.url));
  const setupUrl = `/api/projects/${encodeURIComponent(page.project.slug)}/prelabels/`;
  const [preview, run] = [new Preview(editor), new JobMonitor(editor)];
  const fields = createElement("div");
  /** @type {RecipeForm | undefined} */
  let form;
  /** @type {Promise<RecipeForm> | undefined} */
  let loading;

  async function loadForm() {
    try {
      form = new RecipeForm(await callApi("GET", setupUrl), { hasRegionList: false });
    } finally {
      if (!form) loading = undefined;
    }
    fields.append(form.element);
    return form;
  }

  /** Returns the recipe and settings, with the project's current ignore regions. The server adds the photo's. */
  async function getRecipeChoice() {
    const [loadedForm, { project }] = await Promise.all([(loading ??= loadForm()), regions.load()]);
    const { recipe, settings } = loadedForm.choice;
    return { recipe, settings: { ...settings, ignore: project } };
  }

  commands.addGroup("Pre-labels", [
    {
      id: "prelabel-preview",
      title: "Preview the recipe on the visible region",
      icon: "eye",
      keys: ["alt+p"],
      async run() {
        panel.show();
        await preview.show(await getRecipeChoice());
      },
    },
    {
      id: "prelabel-run",
      title: "Pre-label this photo",
      icon: "play",
      keys: ["alt+r"],
      enabled: () => !run.isUnfinished,
      async run() {
        preview.close();
        await run.start(await getRecipeChoice());
      },
    },
  ]);

  async function saveProjectRecipe() {
    await callApi("PATCH", setupUrl, await getRecipeChoice());
    const note = regions.photoRegions.length ? " This photo’s own regions stay on this photo." : "";
    showToast(`Saved as the project’s recipe.${note}`);
  }
  const content = createElement(
    "div",
    { class: "prelabel-panel stack" },
    createElement(
      "div",
      { class: "row" },
      commands.createButton("prelabel-preview", { label: "Preview" }),
      commands.createButton("prelabel-run", { label: "Run on photo", className: "primary" }),
    ),
    createElement("small", { class: "muted" }, "A run replaces only the model’s own untouched objects."),
    preview.element,
    run.element,
    createIgnoreSection(editor, regions),
    fields,
    page.role === "owner" &&
      createElement("button", { onclick: () => editor.runAction(saveProjectRecipe) }, "Save for the project"),
  );
  const panel = editor.panels.add({
    id: "prelabel",
    title: "Pre-label",
    icon: "wand-sparkles",
    keys: ["shift+p", "alt+3"],
    content,
    onShow: () => editor.runAction(getRecipeChoice),
  });
}
