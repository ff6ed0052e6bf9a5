// Shortcuts as text: "v", "shift+f", "mod+z", "?", "arrowleft". "mod" is Ctrl, or Command on a Mac.

const IS_MAC = /Mac|iP/.test(globalThis.navigator?.platform ?? "");

/** @type {Record<string, string>} */
const NAMES = {
  mod: IS_MAC ? "⌘" : "Ctrl",
  escape: "Esc",
  delete: "Del",
  pageup: "Page Up",
  pagedown: "Page Down",
  arrowleft: "←",
  arrowright: "→",
  arrowup: "↑",
  arrowdown: "↓",
};

/**
 * Returns the shortcuts that a key event may match: by character, then by physical key, for non-Latin layouts and those
 * that need Shift for digits.
 * @param {Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">} event
 */
export function getShortcuts({ key, code, ctrlKey, metaKey, altKey, shiftKey }) {
  /** @type {(name: string, shift: boolean) => string} */
  const buildShortcut = (name, shift) =>
    [(ctrlKey || metaKey) && "mod", altKey && "alt", shift && "shift", name.toLowerCase()].filter(Boolean).join("+");
  if (key === " ") return ["space"];
  const isWord = /^[a-z]/i.test(key);
  const physicalKey = /^(?:Key|Digit)(.)$/.exec(code)?.[1];
  return [
    buildShortcut(key, shiftKey && isWord),
    ...(physicalKey && !isWord ? [buildShortcut(physicalKey, shiftKey)] : []),
  ];
}

/**
 * Returns the display name of each key in `buildShortcut`.
 * @param {string} buildShortcut
 */
export function getKeyNames(buildShortcut) {
  return buildShortcut.split(/\+(?=.)/).map((name) => NAMES[name] ?? name[0].toUpperCase() + name.slice(1));
}
