/** The Classes page. Its rows share one dialog for each action, since a project may have hundreds of classes. */

import { callApi } from "../app/api.js";
import { createElement, formatCount, getElement } from "../app/dom.js";
import { refreshPage } from "../app/live.js";
import { showError } from "../app/toast.js";
import { connectClassImport } from "./class-import.js";
import { restoreClass } from "./class-restoration.js";

/** @type {Record<string, (route: string) => Promise<unknown>>} */
const ACTIONS = {
  edit: editClass,
  pictures: addPictures,
  restore: (route) => restoreClass(`${route}restore/`),
  merge: (route) => openRemovalDialog(route, "Merge"),
  delete: (route) => openRemovalDialog(route, "Delete"),
};

/**
 * Resets the form in dialog `id`, sets its API `route` and shows it.
 * @param {string} id
 * @param {string} route
 * @returns {HTMLFormElement}
 */
function openForm(id, route) {
  const form = getElement(id).querySelector("form");
  form.reset();
  form.querySelector(".form-error")?.remove();
  form.dataset.api = route;
  getElement(id).showModal();
  return form;
}

/** @param {string} route */
async function editClass(route) {
  const labelClass = await callApi("GET", route);
  const form = openForm("edit-class", `PATCH ${route}`);
  for (const field of /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[name]")])) {
    if (field.type === "checkbox") field.checked = labelClass[field.name];
    else field.value = labelClass[field.name];
  }
}

/** @param {string} route */
async function addPictures(route) {
  const input = getElement("picture-files");
  input.onchange = () => {
    const body = new FormData();
    for (const file of input.files) body.append("pictures", file);
    input.value = "";
    callApi("POST", `${route}pictures/`, body).then(refreshPage, showError);
  };
  input.click();
}

/**
 * @param {string} route
 * @param {"Merge" | "Delete"} verb
 */
async function openRemovalDialog(route, verb) {
  const listRoute = `/api/projects/${document.body.dataset.project}/classes/`;
  const [labelClass, usage, all] = await Promise.all(
    [route, `${route}removal/`, listRoute].map((url) => callApi("GET", url)),
  );
  const form = openForm("remove-class", `POST ${route}removal/`);
  form.dataset.body = JSON.stringify({ reopen: usage.approved_photos });

  const usageText = `It has ${formatCount(usage.object_count, "object")} on ${formatCount(usage.photo_count, "photo")}.`;
  getElement("remove-title").textContent = `${verb} ${labelClass.name}`;
  getElement("remove-confirm").textContent = verb;
  getElement("remove-usage").textContent =
    `${usage.object_count ? usageText : "It has no objects."} The class goes to the bin.`;
  getElement("remove-reopens").textContent = `This reopens ${formatCount(usage.approved_photos, "approved photo")}.`;
  getElement("remove-reopens").hidden = !usage.approved_photos;
  getElement("remove-choice").hidden = verb === "Merge" || !usage.object_count;
  getElement("remove-choice").disabled = verb === "Delete" && !usage.object_count;

  const others = all.filter((/** @type {{id: number}} */ each) => each.id !== labelClass.id);
  const options = [{ id: "", name: "Choose a class" }, ...others].map(({ id, name }) =>
    createElement("option", { value: id }, name),
  );
  form.into.replaceChildren(...options);
  if (verb === "Merge") form.objects.value = "merge";
  const updateTargetField = () =>
    (getElement("remove-target").hidden = form.into.disabled = form.objects.value !== "merge");
  form.onchange = updateTargetField;
  updateTargetField();
}

getElement("classes").addEventListener("click", (/** @type {Event} */ event) => {
  const button = /** @type {Element} */ (event.target).closest("button");
  const action = ACTIONS[button?.dataset.action ?? ""];
  action?.(`/api/classes/${button?.closest("tr")?.dataset.id}/`).catch(showError);
});

// A checkbox saves immediately, so that a long list can be flagged in one pass.
getElement("classes").addEventListener("change", async (/** @type {Event} */ event) => {
  const checkbox = /** @type {HTMLInputElement} */ (event.target);
  const { name, checked } = checkbox;
  const other = name === "quarantine" ? "ignored" : "quarantine";
  try {
    await callApi("PATCH", `/api/classes/${checkbox.closest("tr")?.dataset.id}/`, {
      [name]: checked,
      ...(checked && { [other]: false }),
    });
    checkbox.defaultChecked = checked;
  } catch (error) {
    checkbox.checked = checkbox.defaultChecked;
    showError(error);
  }
  refreshPage();
});

if (document.getElementById("import-classes")) connectClassImport(getElement("import-classes"));
