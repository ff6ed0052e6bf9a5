// Displays the other users on this photo: header badges, cursors, selections, and viewports on the minimap.
import { createElement } from "../../app/dom.js";
import { getCentre } from "../geometry/measure.js";
import { unpackGeometry } from "../packing.js";
import { MAX_SELECTION, Presence } from "./presence.js";

/** @import { Editor } from "../editor.js" */
/** @import { Painter } from "../view/painter.js" */
/** @import { Peer } from "./presence.js" */

// Dark enough for white text, and none is the blue of the belt.
const COLOURS = ["#c2410c", "#be185d", "#15803d", "#7e22ce", "#a16207", "#0f766e", "#b91c1c", "#4d7c0f"];
const MAX_BADGES = 4;
const ARROW = [
  [0, 0],
  [0, 16],
  [4.5, 12],
  [11.5, 11.5],
];

/** @param {Peer} peer */
const getPeerColour = ({ user }) => COLOURS[user.id % COLOURS.length];

/** @param {Editor} editor */
export function installPeers(editor) {
  const presence = new Presence(editor.session, window);
  const getOtherPeers = () => [...presence.peers.values()].filter(({ user }) => user.id !== editor.page.user.id);
  const badges = createElement("div", { class: "people", role: "group", "aria-label": "Also on this photo" });
  editor.slots.header.append(badges);

  const broadcastView = () => presence.updateState({ view: roundAll(editor.view.box) });
  broadcastView();
  editor.on("view", broadcastView);
  editor.on("pointer", (point) => presence.updateState({ cursor: point ? roundAll(point) : null }));
  editor.on("selection", () => presence.updateState({ selection: editor.selection.ids.slice(0, MAX_SELECTION) }));

  const redrawOverlays = () => {
    editor.renderer.redraw();
    editor.minimap.redraw();
  };
  presence.on("move", redrawOverlays);
  presence.on("people", () => {
    const peers = [...new Map(getOtherPeers().map((peer) => [peer.user.id, peer])).values()];
    const shown = peers.length > MAX_BADGES ? peers.slice(0, MAX_BADGES - 1) : peers;
    badges.replaceChildren(
      ...shown.map((peer) => createPeerBadge(editor, presence, peer)),
      ...createOverflowBadge(peers.slice(shown.length)),
    );
    redrawOverlays();
  });
  editor.renderer.addLayer((painter) => getOtherPeers().forEach((peer) => drawPeer(editor, painter, peer)));
  editor.minimap.addLayer((painter) => {
    for (const peer of getOtherPeers()) {
      if (peer.view)
        painter.drawBox(peer.view, { stroke: getPeerColour(peer), width: 2, fill: getPeerColour(peer), opacity: 0.2 });
    }
  });
}

/**
 * @template {number[]} T
 * @param {T} numbers
 */
const roundAll = (numbers) => /** @type {T} */ (numbers.map(Math.round));

/** @type {(editor: Editor, presence: Presence, peer: Peer) => HTMLElement} */
function createPeerBadge(editor, presence, peer) {
  const words = peer.user.name.split(/[\s._@-]+/).filter(Boolean);
  const initials = (words.length > 1 ? words.map(([first]) => first) : [...peer.user.name]).slice(0, 2).join("");
  const tip = `Go to where ${peer.user.name} is looking`;
  const button = createElement(
    "button",
    { type: "button", class: "person", "aria-label": `${initials}: ${tip}` },
    initials,
  );
  button.dataset.tip = tip;
  button.style.background = getPeerColour(peer);
  button.addEventListener("click", () => {
    const view = presence.peers.get(peer.peer)?.view;
    if (view) editor.view.centreOn(getCentre(view), editor.view.size[0] / Math.max(view[2] - view[0], 1));
  });
  return button;
}

/** @param {Peer[]} peers */
function createOverflowBadge(peers) {
  const names = peers.map(({ user }) => user.name).join(", ");
  const more = createElement("span", { class: "person more", role: "img", "aria-label": names }, `+${peers.length}`);
  more.dataset.tip = names;
  return peers.length ? [more] : [];
}

/** @type {(editor: Editor, painter: Painter, peer: Peer) => void} */
function drawPeer(editor, painter, peer) {
  const colour = getPeerColour(peer);
  for (const id of peer.selection) {
    const object = editor.objects.get(id);
    if (!object) continue;
    const geometry = unpackGeometry(object.geometry);
    painter.drawShape(geometry, { stroke: "#ffffff", width: 4 });
    painter.drawShape(geometry, { stroke: colour, width: 2.5 });
  }
  if (!peer.cursor) return;
  const [x, y] = peer.cursor;
  painter.drawLabel(peer.cursor, peer.user.name, colour);
  painter.drawShape([[ARROW.map(([dx, dy]) => [x + dx / painter.scale, y + dy / painter.scale])]], {
    fill: colour,
    stroke: "#ffffff",
  });
}
