/** The gallery's entry point: binds pointer, keyboard and toolbar input to the grid. */

import { callApi } from "../../app/api.js";
import { createElement, createSwatch, formatCount, getElement } from "../../app/dom.js";
import { showError, showToast } from "../../app/toast.js";
import { promptForClass } from "./class-picker.js";
import { GalleryEditQueue } from "./edit-queue.js";
import { offsetIndexByRows } from "./layout.js";
import { ObjectList, ROUTE } from "./objects.js";
import { Selection } from "./selection.js";
import { getEditorUrl, getSimilarityUrl } from "./tile.js";
import { VirtualGrid } from "./virtual-grid.js";

const TILE_WIDTHS = [84, 112, 168, 256];
const PAGE_ROWS = 4;

const bar = getElement("gallery-bar");
const mayEdit = bar.dataset.role !== "viewer";
const selection = new Selection();
const list = new ObjectList({ onChange: renderGallery, onError: showError });
const grid = new VirtualGrid(getElement("wall"), list, selection);
const editQueue = new GalleryEditQueue(list, {
  onChange: renderGallery,
  onNeedsReview(items) {
    const itemSet = new Set(items);
    const reviewIndices = list.items.flatMap((item, index) => (itemSet.has(item) ? [index] : []));
    moveSelection(reviewIndices[0], "move");
    selection.set(reviewIndices);
  },
});

function renderGallery() {
  grid.render();
  const { size } = selection.indices;
  const countLabel = `${list.next ? "Over " : ""}${formatCount(list.items.length, "object")}`;
  getElement("gallery-status").textContent = editQueue.pendingCount
    ? "Saving…"
    : size
      ? `${size.toLocaleString("en")} selected`
      : countLabel;
  for (const button of bar.querySelectorAll("button")) {
    const { command } = button.dataset;
    if (command === "undo") button.disabled = !editQueue.undoStack.length;
    else if (!command || command in EDITS) button.disabled = !size;
  }
}

/** @type {Selection["moveTo"]} */
function moveSelection(index, mode) {
  selection.moveTo(Math.max(0, Math.min(list.items.length - 1, index)), mode);
  grid.scrollToIndex(selection.current);
}

/** @param {import("./edit-queue.js").Action} action */
function applyEdit(action) {
  const items = [...selection.indices].map((index) => list.items[index]).filter(({ details }) => !details?.deleted);
  const maxSelected = Number(grid.element.dataset.maxSelected);
  if (!items.length) return showToast("Select some objects first.");
  if (items.length > maxSelected)
    return showToast(`One action takes ${formatCount(maxSelected, "object")} at most.`, { error: true });
  editQueue.applyAction(items, action);
}

/** @param {number} index */
function selectGroup(index) {
  const heading = grid.rows.findLast(({ group, start }) => group !== undefined && start <= index);
  if (heading) selection.setRange(heading.start, heading.end);
}

/** @param {number} steps */
function stepZoom(steps) {
  const width = TILE_WIDTHS[Number(localStorage.galleryZoom ?? 1) + steps];
  if (!width) return;
  localStorage.galleryZoom = TILE_WIDTHS.indexOf(width);
  grid.tileWidth = width;
  list.cropSize = width * devicePixelRatio > 140 ? 256 : 128;
  list.refresh();
}

/** @param {(item: import("./objects.js").Item) => string} getLink */
function openLink(getLink) {
  const item = list.items[selection.current];
  if (item?.crop) location.assign(getLink(item));
}

/** @type {Record<string, () => unknown>} */
const EDITS = {
  async name() {
    const id = selection.indices.size
      ? await promptForClass([...grid.classes.values()], bar.dataset.role === "owner")
      : null;
    if (id !== undefined) applyEdit({ action: "name", class: id });
  },
  async debris() {
    const id = selection.indices.size ? (await callApi("POST", `${ROUTE}debris-class/`)).class : null;
    applyEdit({ action: "name", class: id });
  },
  confirm: () => applyEdit({ action: "confirm" }),
  delete: () => applyEdit({ action: "delete" }),
  undo: () => editQueue.undo(),
};

/** @type {Record<string, () => unknown>} */
const COMMANDS = {
  ...(mayEdit && EDITS),
  all: () => selection.setRange(0, list.items.length),
  none: () => selection.set([]),
  group: () => selectGroup(selection.current),
  toggle: () => moveSelection(selection.current, "toggle"),
  open: () => openLink(getEditorUrl),
  like: () => openLink(getSimilarityUrl),
  larger: () => stepZoom(1),
  smaller: () => stepZoom(-1),
  help: () => getElement("gallery-help").showModal(),
};

/** @type {Record<string, string>} */
const KEYS = {
  ...{ c: "name", x: "debris", y: "confirm", delete: "delete", backspace: "delete", "mod+z": "undo" },
  ...{ "mod+a": "all", escape: "none", g: "group", " ": "toggle", "mod+ ": "toggle", enter: "open", f: "like" },
  ...{ "+": "larger", "=": "larger", "-": "smaller", "?": "help" },
};

/** @type {Record<string, ((index: number) => number) | undefined>} */
const MOVES = {
  ArrowLeft: (index) => index - 1,
  ArrowRight: (index) => index + 1,
  ArrowUp: (index) => offsetIndexByRows(grid.rows, index, -1),
  ArrowDown: (index) => offsetIndexByRows(grid.rows, index, 1),
  PageUp: (index) => offsetIndexByRows(grid.rows, index, -PAGE_ROWS),
  PageDown: (index) => offsetIndexByRows(grid.rows, index, PAGE_ROWS),
  Home: () => 0,
  End: () => list.items.length - 1,
};

/** @param {() => unknown} command */
async function runCommand(command) {
  grid.element.focus();
  try {
    await command();
  } catch (error) {
    showError(error);
  }
  renderGallery();
}

grid.element.addEventListener("keydown", (event) => {
  if (event.altKey || !list.items.length) return;
  const isMod = event.ctrlKey || event.metaKey;
  // Also match the physical key, since some layouts need Shift for digits.
  const digit = /^Digit/.test(event.code) && !KEYS[event.key] ? event.code.at(-1) : event.key;
  const labelClass = mayEdit && !isMod && [...grid.classes.values()].find(({ hotkey }) => hotkey === digit);
  const move = MOVES[event.key];
  const command = move
    ? () => moveSelection(move(selection.current), event.shiftKey ? "stretch" : isMod ? "move" : "only")
    : labelClass
      ? () => applyEdit({ action: "name", class: labelClass.id })
      : COMMANDS[KEYS[`${isMod ? "mod+" : ""}${event.key.toLowerCase()}`]];
  if (!command || (isMod && event.shiftKey && !move)) return;
  event.preventDefault();
  if (move || !event.repeat) runCommand(command);
});

grid.element.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target).closest("a, [data-index], [data-group-of]");
  const { index, groupOf } = target instanceof HTMLElement ? target.dataset : {};
  const mode = event.shiftKey ? "stretch" : event.ctrlKey || event.metaKey ? "toggle" : "only";
  if (index) runCommand(() => selection.moveTo(Number(index), mode));
  if (groupOf) runCommand(() => selectGroup(Number(groupOf)));
});
grid.element.addEventListener("dblclick", (event) => {
  const isUnmodified = !(event.shiftKey || event.ctrlKey || event.metaKey);
  if (isUnmodified && /** @type {Element} */ (event.target).closest(".tile")) openLink(getEditorUrl);
});
bar.addEventListener("click", (/** @type {Event} */ event) => {
  const { command, classId } = /** @type {Element} */ (event.target).closest("button")?.dataset ?? {};
  if (command) runCommand(COMMANDS[command]);
  if (classId) runCommand(() => applyEdit({ action: "name", class: Number(classId) }));
});

async function loadClasses() {
  /** @type {any[]} */
  const classes = await callApi("GET", `${ROUTE}classes/`);
  if (JSON.stringify(classes) === JSON.stringify([...grid.classes.values()])) return;
  grid.classes = new Map(classes.map((each) => [each.id, each]));
  const buttons = classes
    .filter(({ hotkey }) => hotkey && mayEdit)
    .map(({ id, name, colour, hotkey }) =>
      createElement(
        "button",
        { class: "quiet", "data-class-id": id },
        createSwatch(colour),
        createElement("span", {}, name),
        createElement("kbd", {}, hotkey),
      ),
    );
  getElement("class-keys").replaceChildren(...buttons);
}

/** @param {string} [cause] */
function showEmptyState(cause) {
  grid.element.hidden = bar.hidden = true;
  const empty = getElement("no-objects");
  empty.hidden = false;
  if (!cause) return;
  empty.querySelector("h2").textContent = "The objects cannot be shown";
  empty.querySelector("p").textContent = cause;
}

stepZoom(0);
try {
  await Promise.all([list.loadNextPage(), loadClasses()]);
  if (list.items.length) runCommand(() => {});
  else showEmptyState();
} catch (error) {
  showEmptyState(/** @type {Error} */ (error).message);
}
document.addEventListener("refreshed", () => {
  list.refresh();
  // If the request fails, the next refresh repeats it.
  loadClasses().then(renderGallery, () => {});
});
