// Suggested classes and checks in the editor.
import { addStylesheet } from "../ui/controls.js";
import { installClassification } from "./classification.js";
import { installDecisionGuard } from "./decisions.js";
import { installMarkers } from "./markers.js";
import { CheckNavigator, addCheckCommands } from "./navigator.js";
import { installPanel } from "./panel.js";
import { Suggestions } from "./suggestions.js";

/** @param {import("../editor.js").Editor} editor */
export async function installFeature(editor) {
  addStylesheet(new URL("./suggest.css", import.meta.url));
  const suggestions = new Suggestions(editor);
  const checkNavigator = new CheckNavigator(editor, suggestions);
  suggestions.on("change", () => editor.notifySuggestionsChanged());
  installClassification(editor, suggestions);
  installDecisionGuard(editor, suggestions, checkNavigator);
  addCheckCommands(editor, checkNavigator);
  installMarkers(editor, suggestions, checkNavigator);
  installPanel(editor, suggestions, checkNavigator);
  await suggestions.load();
}
