import { addStylesheet } from "../ui/controls.js";
import { DiffPanel } from "./changes.js";
import { Timeline } from "./timeline.js";

/**
 * Shows the differences since a revision. A no-op until `installFeature` has run.
 * @type {(options: {since: number | "prelabel", label: string}) => Promise<void>}
 */
export let showChanges = async () => {};

/** @param {import("../editor.js").Editor} editor */
export function installFeature(editor) {
  addStylesheet(new URL("./history.css", import.meta.url));
  const changes = new DiffPanel(editor);
  const timeline = new Timeline(editor, changes);
  const content = document.createDocumentFragment();
  content.append(changes.element, timeline.element);
  const panel = editor.panels.add({
    id: "history",
    title: "History",
    icon: "history",
    keys: ["shift+h", "alt+6"],
    content,
    onShow: () => timeline.loadEntries(),
  });
  showChanges = ({ since, label }) => {
    panel.show();
    return changes.showSince(since, label);
  };
}
