import { callApi } from "../../app/api.js";
import { showDialog } from "../../app/dialog.js";
import { createElement } from "../../app/dom.js";
import { searchClasses } from "../../editor/ui/class-search.js";
import { ROUTE } from "./objects.js";

/**
 * Prompts for one of `classes` by name. With `mayCreate`, the user can also create one.
 * @param {any[]} classes
 * @param {boolean} mayCreate
 * @returns {Promise<number | null | undefined>} the class id, null for "unnamed", or undefined if the user cancelled
 */
export async function promptForClass(classes, mayCreate) {
  const search = createElement("input", {
    placeholder: "Type a name",
    "aria-label": "Class",
    maxlength: 200,
    autocomplete: "off",
  });
  const choices = createElement("select", { name: "choice", size: 8, required: true, "aria-label": "Classes" });

  function renderChoices() {
    const text = search.value.trim();
    const matches = searchClasses(classes, text);
    const isNew = text && !matches.some(({ name }) => name.toLowerCase() === text.toLowerCase());
    choices.replaceChildren(
      ...matches.map(({ id, name }) => createElement("option", { value: id }, name)),
      "unnamed".startsWith(text.toLowerCase()) ? createElement("option", { value: "none" }, "Unnamed") : "",
      isNew && mayCreate ? createElement("option", { value: "new" }, `Create the class “${text}”`) : "",
    );
    choices.selectedIndex = 0;
  }

  search.oninput = renderChoices;
  search.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    choices.selectedIndex = (choices.selectedIndex + step + choices.length) % choices.length;
  };
  choices.ondblclick = () => choices.form?.requestSubmit(choices.form.querySelector(".primary"));
  renderChoices();
  const body = [createElement("div", { class: "stack" }, search, choices)];
  const choice = (await showDialog({ title: "Name the selection", body, confirm: "Name" }))?.get("choice");
  if (choice === "new") return (await callApi("POST", `${ROUTE}classes/`, { name: search.value })).id;
  return choice === "none" ? null : Number(choice) || undefined;
}
