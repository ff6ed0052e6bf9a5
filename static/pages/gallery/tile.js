/** Renders one object's tile in the grid. */

import { createElement, createIcon, createSwatch } from "../../app/dom.js";

/** @import { Item } from "./objects.js" */
/** @typedef {Map<number, any>} Classes */

/** @param {Item} item */
export const getEditorUrl = ({ details }) => `/photos/${details.photo}/?object=${details.id}`;

/**
 * Returns the URL that sorts the same photos' objects, of every class, by similarity to this one.
 * @param {Item} item
 */
export function getSimilarityUrl({ key }) {
  const scope = [...new URLSearchParams(location.search)].filter(([name]) => ["photo", "lot", "open"].includes(name));
  return `?${new URLSearchParams([...scope, ["sort", "likeness"], ["like", String(key)]])}`;
}

/** @type {(item: Item, classes: Classes) => Node[]} */
export function renderTile(item, classes) {
  const { details, crop } = item;
  if (!crop)
    return [
      createElement("span", { class: "crop" }),
      createCaption(createName(details ? "Photo in the bin" : "Loading…", true)),
    ];
  const image = createElement("img", {
    class: "crop",
    src: crop.url,
    alt: "",
    draggable: "false",
    title: formatTooltip(details),
  });
  image.style.objectPosition = `${(100 * crop.index) / Math.max(1, crop.count - 1)}% 0`;
  if (details.deleted) return [image, createCaption(createName("Deleted", true))];

  const [named, suggested] = [classes.get(details.class), classes.get(details.suggested_class)];
  const labelClass = named ?? suggested;
  const label = named?.name ?? (suggested ? `${suggested.name}?` : "Unnamed");
  const marks = [
    details.confirmed && createMark("check", "Confirmed"),
    details.photo_state === "approved" && createMark("lock", "On an approved photo"),
  ];
  const links = createElement(
    "span",
    { class: "links" },
    createLink(getSimilarityUrl(item), "scan-search", "Find more like this (F)"),
    createLink(getEditorUrl(item), "square-arrow-out-up-right", "Open in the editor (Enter)"),
  );
  const parts = [
    image,
    createCaption(labelClass && createSwatch(labelClass.colour), createName(label, !named), ...marks),
    links,
  ];
  return [...parts, ...renderWarning(details, classes)];
}

/** @type {(details: any, classes: Classes) => Node[]} */
function renderWarning(details, classes) {
  const quarantine = classes.get(details.near_quarantine);
  if (classes.get(details.class)?.quarantine) return [createElement("span", { class: "badge danger" }, "Quarantine")];
  if (quarantine)
    return [createElement("span", { class: "badge danger", title: `Like ${quarantine.name}` }, "Quarantine?")];
  return details.unknown ? [createElement("span", { class: "badge warning" }, "Unknown")] : [];
}

/** @param {any} details */
function formatTooltip({ photo_name, area, mm_per_pixel }) {
  const size = mm_per_pixel ? `${Number((area * mm_per_pixel ** 2).toPrecision(3))} mm²` : `${Math.round(area)} px²`;
  return `${size}, on ${photo_name}`;
}

/** @param {...import("../../app/dom.js").Child} parts */
const createCaption = (...parts) => createElement("span", { class: "caption" }, ...parts);

/** @type {(text: string, isMuted: boolean) => Node} */
const createName = (text, isMuted) =>
  createElement("span", { class: isMuted ? "name guess" : "name", title: text }, text);

/** @type {(iconName: string, title: string) => Node} */
const createMark = (iconName, title) => createElement("span", { role: "img", title }, createIcon(iconName));

/** @type {(href: string, iconName: string, title: string) => Node} */
const createLink = (href, iconName, title) =>
  createElement("a", { class: "button small", href, title, tabindex: -1 }, createIcon(iconName));
