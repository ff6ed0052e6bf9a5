// A recipe's settings form, generated from the server's schema. Shared with the Pre-labels page.
import { createElement, createIcon } from "../../app/dom.js";

/**
 * @typedef {object} Setting
 * @property {string} name
 * @property {string} title
 * @property {string} description
 * @property {"integer" | "number" | "boolean" | "string" | "choice" | "texts" | "regions"} kind
 * @property {any} default
 * @property {string[]} choices
 * @property {boolean} admin
 *
 * @typedef {{name: string, title: string, summary: string, settings: Setting[]}} Recipe
 * @typedef {{recipe: string, settings: Record<string, any>}} Choice
 * @typedef {Choice & {recipes: Recipe[], may_name_models: boolean, class_names: string[]}} Setup
 */

const VISIBLE_SETTING_COUNT = 3;

export class RecipeForm {
  element = createElement("div", { class: "recipe-form stack" });
  /** @type {Map<string, {fields: HTMLElement, read: () => Record<string, any>}>} */
  #recipes = new Map();
  #select;
  #regions;

  /** @param {Setup} setup */
  constructor(setup, { hasRegionList = true } = {}) {
    this.#regions = hasRegionList ? new RegionList(setup.settings.ignore ?? []) : undefined;
    this.#select = createElement("select", { onchange: () => this.#showSelectedRecipe() });
    for (const recipe of setup.recipes) {
      const values = recipe.name === setup.recipe ? setup.settings : {};
      this.#recipes.set(recipe.name, createRecipeFields(recipe, values, setup));
      this.#select.add(new Option(recipe.title, recipe.name, false, recipe.name === setup.recipe));
    }
    const fields = [...this.#recipes.values()].map((recipe) => recipe.fields);
    this.element.append(createField("Recipe", this.#select), ...fields, this.#regions?.element ?? "");
    this.#showSelectedRecipe();
  }

  /** @returns {Choice} */
  get choice() {
    const recipe = this.#select.value;
    return { recipe, settings: { ...this.#recipes.get(recipe)?.read(), ignore: this.#regions?.boxes } };
  }

  #showSelectedRecipe() {
    for (const [name, { fields }] of this.#recipes) fields.hidden = name !== this.#select.value;
  }
}

/**
 * @param {Recipe} recipe
 * @param {Record<string, any>} values
 * @param {Setup} setup
 */
function createRecipeFields(recipe, values, setup) {
  const controls = recipe.settings
    .filter(
      (setting) => setting.kind !== "regions" && (!setting.admin || setup.may_name_models || values[setting.name]),
    )
    .map((setting) => ({ setting, ...createControl(setting, values[setting.name] ?? setting.default) }));
  const rows = controls.map(({ setting, input }) => createField(setting.title, input, setting.description));
  const prompts = controls.findIndex(({ setting }) => setting.name === "prompts");
  rows[prompts]?.append(createUnknownClassWarning(controls[prompts], setup.class_names));
  const extraRows = rows.splice(VISIBLE_SETTING_COUNT);
  const fields = createElement(
    "div",
    { class: "stack" },
    createElement("p", { class: "muted" }, recipe.summary),
    ...rows,
    extraRows.length > 0 &&
      createElement(
        "details",
        {},
        createElement("summary", {}, "More settings"),
        createElement("div", { class: "stack" }, ...extraRows),
      ),
  );
  const readEntries = () =>
    controls.map(({ setting, read }) => [setting.name, read()]).filter(([, value]) => value !== "");
  return { fields, read: () => Object.fromEntries(readEntries()) };
}

/**
 * @param {Setting} setting
 * @param {any} value
 * @returns {{input: HTMLElement, read: () => unknown}} `read` gives "" for the default.
 */
function createControl({ kind, choices }, value) {
  if (kind === "choice") {
    const input = createElement(
      "select",
      {},
      ...choices.map((choice) => new Option(choice, choice, false, choice === value)),
    );
    return { input, read: () => input.value };
  }
  if (kind === "texts") {
    const input = createElement(
      "textarea",
      { rows: 3, placeholder: "One on each line", spellcheck: "false" },
      value?.join("\n"),
    );
    return { input, read: () => input.value.split("\n").filter((line) => line.trim()) };
  }
  if (kind === "boolean") {
    const input = createElement("input", { type: "checkbox", checked: value });
    return { input, read: () => input.checked };
  }
  // Numbers are sent as strings, so the server reports an invalid one instead of it being dropped.
  const input = createElement("input", {
    value,
    placeholder: "Default",
    inputmode: kind === "string" ? null : "decimal",
  });
  return { input, read: () => input.value.trim() };
}

/**
 * Returns a warning element that lists the `prompts` whose name is not in `classNames`.
 * @param {{input: HTMLElement, read: () => any}} prompts
 * @param {string[]} classNames
 */
function createUnknownClassWarning({ input, read }, classNames) {
  const known = new Set(classNames.map((name) => name.toLowerCase()));
  const warning = createElement("small", { class: "notice warning" });
  function updateWarning() {
    const names = read().map((/** @type {string} */ prompt) => prompt.split("=")[0].trim());
    const unknown = names.filter((/** @type {string} */ name) => !known.has(name.toLowerCase()));
    warning.hidden = !unknown.length;
    warning.textContent = `No class is called “${unknown.join("” or “")}”, so those objects stay unnamed.`;
  }
  input.addEventListener("input", updateWarning);
  updateWarning();
  return warning;
}

let lastId = 0;

/**
 * @param {string} title
 * @param {HTMLElement} input
 * @param {string} [description]
 */
function createField(title, input, description) {
  input.id = `recipe-setting-${++lastId}`;
  if (description) input.setAttribute("aria-describedby", `${input.id}-help`);
  const help = description && createElement("small", { id: `${input.id}-help` }, description);
  return createElement("div", { class: "setting" }, createElement("label", { for: input.id }, title), input, help);
}

/** @import { Box } from "../geometry/measure.js" */

const EDGES = ["Left", "Top", "Right", "Bottom"];

/** The project's ignore regions on the Pre-labels page, as rows of four numbers. */
class RegionList {
  #rows = createElement("div", { class: "setting" });

  /** @param {Box[]} boxes */
  constructor(boxes) {
    const addEmptyRow = () => this.#addRow().querySelector("input")?.focus();
    this.element = createElement(
      "fieldset",
      { class: "setting" },
      createElement("legend", {}, "Regions to ignore"),
      createElement("small", {}, "A ruler, a tag or the belt’s edge, in pixels. Objects centred there are left out."),
      this.#rows,
      createElement(
        "div",
        {},
        createElement(
          "button",
          { type: "button", class: "small", onclick: addEmptyRow },
          createIcon("plus"),
          "Add a region",
        ),
      ),
    );
    for (const box of boxes) this.#addRow(box);
  }

  /** The non-empty rows as boxes. A missing edge is NaN, which the server rejects with a field error. */
  get boxes() {
    return [...this.#rows.children]
      .map((row) => /** @type {Box} */ ([...row.querySelectorAll("input")].map((input) => input.valueAsNumber)))
      .filter((box) => !box.every(Number.isNaN));
  }

  /** @param {Box} [box] */
  #addRow(box) {
    const inputs = EDGES.map((edge, index) =>
      createElement("input", {
        type: "number",
        step: "any",
        placeholder: edge,
        "aria-label": edge,
        value: box && Math.round(box[index]),
      }),
    );
    const remove = { type: "button", class: "quiet square", "aria-label": "Remove this region" };
    const row = createElement("div", { class: "region" }, ...inputs);
    row.append(createElement("button", { ...remove, onclick: () => row.remove() }, createIcon("x")));
    this.#rows.append(row);
    return row;
  }
}
