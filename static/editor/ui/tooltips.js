// One shared tooltip for elements with data-tip, shown on hover and focus, with the shortcut in data-keys.
import { createElement } from "../../app/dom.js";

const DELAY_MS = 350;
const GAP = 6;

export function installTooltips() {
  const tip = createElement("div", { class: "tooltip", role: "tooltip", hidden: true });
  document.body.append(tip);
  let timer = 0;

  /** @param {HTMLElement} target */
  function showTooltip(target) {
    const keyNames = target.dataset.keys?.split(" ").filter(Boolean) ?? [];
    tip.replaceChildren(target.dataset.tip ?? "", ...keyNames.map((keyName) => createElement("kbd", {}, keyName)));
    tip.hidden = !target.isConnected;
    const [box, tipBox] = [target.getBoundingClientRect(), tip.getBoundingClientRect()];
    const fitsBelow = box.bottom + GAP + tipBox.height < innerHeight;
    const [left, top] = target.closest(".tool-rail")
      ? [box.right + GAP, box.top + (box.height - tipBox.height) / 2]
      : [box.left + (box.width - tipBox.width) / 2, fitsBelow ? box.bottom + GAP : box.top - GAP - tipBox.height];
    tip.style.translate = `${Math.round(Math.max(GAP, Math.min(left, innerWidth - tipBox.width - GAP)))}px ${Math.round(top)}px`;
  }

  /** @param {Event} event */
  function handleEvent({ type, target }) {
    const wasShown = !tip.hidden;
    clearTimeout(timer);
    tip.hidden = true;
    const trigger = target instanceof Element && target.closest("[data-tip]");
    if (trigger instanceof HTMLElement && (type === "pointerover" || type === "focusin")) {
      timer = setTimeout(() => showTooltip(trigger), wasShown ? 0 : DELAY_MS);
    }
  }

  for (const type of ["pointerover", "focusin", "focusout", "pointerdown", "keydown"])
    addEventListener(type, handleEvent, true);
}
