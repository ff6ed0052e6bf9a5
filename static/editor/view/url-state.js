// Syncs the viewport and the selected object with the URL: ?x=4500&y=3500&zoom=0.5&object=ID
import { showToast } from "../../app/toast.js";
import { getCentre } from "../geometry/measure.js";

/** @import { Editor } from "../editor.js" */

/** @param {Editor} editor */
export function installUrlState(editor) {
  const { view, selection } = editor;
  restoreFromQuery(editor, new URLSearchParams(location.search));

  function writeUrl() {
    const url = new URL(location.href);
    const [x, y] = getCentre(view.box).map((value) => value.toFixed(1));
    for (const [name, value] of Object.entries({ x, y, zoom: view.scale.toPrecision(4), object: selection.only })) {
      if (value) url.searchParams.set(name, value);
      else url.searchParams.delete(name);
    }
    history.replaceState(null, "", url);
  }

  // Debounced, since browsers rate-limit history.replaceState.
  let timer = 0;
  for (const type of ["view", "selection"]) {
    editor.on(type, () => {
      clearTimeout(timer);
      timer = setTimeout(writeUrl, 300);
    });
  }

  editor.commands.add({
    id: "copy-link",
    title: "Copy a link to this view",
    group: "Moving about",
    icon: "link",
    keys: ["shift+l"],
    async run() {
      writeUrl();
      // A page served over plain HTTP has no clipboard.
      await navigator.clipboard?.writeText(location.href);
      showToast(navigator.clipboard ? "Link copied." : "The address bar holds the link to this view.");
    },
  });
}

/** @type {(editor: Editor, query: URLSearchParams) => void} */
function restoreFromQuery({ view, scene, selection }, query) {
  const [x, y, zoom] = ["x", "y", "zoom"].map((name) => parseFloat(query.get(name) ?? ""));
  const shape = scene.shapes.get(query.get("object") ?? "");
  if (shape) selection.set([shape.id]);
  else if (query.has("object")) showToast("The object in this link is no longer on the photo.");
  if (Number.isFinite(x + y)) view.centreOn([x, y], zoom > 0 ? zoom : 1, true);
  else if (shape) view.zoomToBox(shape.box, true);
}
