// The entry point: loads the photo, creates the editor and installs the features.
import { getElement, readPageData } from "../app/dom.js";
import { showError, showToast } from "../app/toast.js";
import { watchClasses } from "./actions/classes.js";
import { addPhotoCommands } from "./commands/navigation.js";
import { addObjectCommands } from "./commands/objects.js";
import { addViewCommands } from "./commands/view.js";
import { Editor } from "./editor.js";
import { watchPhotoState } from "./photo-state.js";
import { openPhoto } from "./sync/index.js";
import { installTools } from "./tools/index.js";
import { addHelpCommands } from "./ui/help.js";
import { installObjectsPanel } from "./ui/objects-panel.js";
import { installToolbars } from "./ui/toolbars.js";
import { installTooltips } from "./ui/tooltips.js";
import { installViewPanel } from "./ui/view-panel.js";
import { installSweep } from "./view/sweep.js";
import { installUrlState } from "./view/url-state.js";
import { View } from "./view/view.js";

/** @import { Page } from "./types.js" */

// Order matters: when two commands share a key, the later one takes precedence.
const INSTALLERS = [
  watchPhotoState,
  watchClasses,
  addObjectCommands,
  addViewCommands,
  addPhotoCommands,
  addHelpCommands,
  installTools,
  installObjectsPanel,
  installViewPanel,
  installSweep,
  installUrlState,
  installToolbars,
  installTooltips,
];
const FEATURES = ["team", "prelabel", "suggest", "review", "history"];

/** @param {Page} page */
async function openEditor(page) {
  const { photo, user } = page;
  const view = new View(getElement("photo"), photo);
  const [session] = await Promise.all([openPhoto({ photoId: photo.id, photoName: photo.name, user }), view.opened]);
  const editor = new Editor(page, session, view);
  for (const install of INSTALLERS) install(editor);
  editor.input.focus();
  // For the browser's console, tests and benchmarks.
  Object.assign(window, { editor });
  performance.mark("editable");
  return editor;
}

/**
 * Imports and installs FEATURES. A failure is reported and does not affect the others.
 * @param {Editor} editor
 */
async function installFeatures(editor) {
  const loading = FEATURES.map((name) => import(`./${name}/index.js`));
  const installing = [];
  for (const feature of await Promise.allSettled(loading)) {
    if (feature.status === "rejected")
      showToast("A part of the editor did not load. Reload the page.", { error: true });
    else installing.push(editor.runAction(() => feature.value.installFeature(editor)));
  }
  await Promise.all(installing);
}

try {
  await installFeatures(await openEditor(readPageData("page-data")));
  getElement("editor").ariaBusy = "false";
} catch (error) {
  getElement("hint").textContent = `The photo could not be opened. ${error instanceof Error ? error.message : ""}`;
  showError(getElement("hint").textContent);
  throw error;
}
