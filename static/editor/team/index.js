import { addStylesheet } from "../ui/controls.js";
import { watchAccess } from "./access.js";
import { installConflictDialog } from "./conflict-dialog.js";
import { installPeers } from "./peers.js";
import { installSaveStatus } from "./status.js";

/** @param {import("../editor.js").Editor} editor */
export function installFeature(editor) {
  addStylesheet(new URL("./team.css", import.meta.url));
  installSaveStatus(editor, installConflictDialog(editor));
  installPeers(editor);
  watchAccess(editor);
}
