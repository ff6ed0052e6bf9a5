/** A zip does not record the encoding of names that are not UTF-8, so the user picks it by the result. */

import { showDialog } from "../../app/dialog.js";
import { createElement } from "../../app/dom.js";

/** @typedef {import("@zip.js/zip.js").Entry} Entry */

// zip.js decodes this one, which TextDecoder lacks.
const DOS_ENCODING = "cp437";
const LANGUAGES_BY_ENCODING = {
  gb18030: "Chinese, simplified",
  big5: "Chinese, traditional",
  shift_jis: "Japanese",
  "euc-kr": "Korean",
  ibm866: "Cyrillic, DOS",
  "windows-1251": "Cyrillic, Windows",
  [DOS_ENCODING]: "Western European, DOS",
  "windows-1252": "Western European, Windows",
  "windows-1250": "Central European",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  "windows-874": "Thai",
};

/**
 * Returns the decoded names of `entries`, prompting only if one is not UTF-8. `lot` is "" unless the user enters one.
 * @param {string} zipPath
 * @param {Entry[]} entries
 * @returns {Promise<{names: string[], lot: string}>}
 */
export async function decodeNames(zipPath, entries) {
  const exampleIndex = entries.findIndex(
    (entry) => !entry.filenameUTF8 && entry.rawFilename.some((byte) => byte > 127),
  );
  if (exampleIndex < 0) return { names: entries.map((entry) => entry.filename), lot: "" };

  const options = Object.entries(LANGUAGES_BY_ENCODING).flatMap(([encoding, language]) => {
    const names = decodeAll(entries, encoding);
    return names ? [createElement("option", { value: encoding }, `${names[exampleIndex]} (${language})`)] : [];
  });
  const select = createElement(
    "select",
    { name: "encoding", required: true },
    createElement("option", { value: "" }, "Choose…"),
    ...options,
  );
  const lot = createElement("input", {
    name: "lot",
    maxlength: 255,
    oninput: () => (select.required = !lot.value.trim()),
  });
  const fields = await showDialog({
    title: "How do these names read?",
    body: [
      `The names in ${zipPath} are not UTF-8. Choose the spelling that is right, or name the lot.`,
      createElement("label", {}, "Encoding", select),
      createElement("label", {}, "One lot for all its photos (optional)", lot),
    ],
    confirm: "Upload",
  });
  if (!fields) throw new Error("its names are not UTF-8, and neither an encoding nor a lot was chosen.");
  return { names: decodeAll(entries, select.value || DOS_ENCODING) ?? [], lot: lot.value.trim() };
}

/**
 * @param {Entry[]} entries
 * @param {string} encoding
 * @returns {string[] | null} null if a name is not valid in `encoding`
 */
function decodeAll(entries, encoding) {
  if (encoding === DOS_ENCODING) return entries.map((entry) => entry.filename);
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    return entries.map((entry) => (declaresUnicode(entry) ? entry.filename : decoder.decode(entry.rawFilename)));
  } catch {
    return null;
  }
}

/**
 * `filenameUTF8` is also set for bytes that only happen to be valid UTF-8, as short Chinese names can.
 * @param {Entry} entry
 */
function declaresUnicode({ bitFlag, extraFieldUnicodePath }) {
  return Boolean(bitFlag?.languageEncodingFlag || extraFieldUnicodePath?.valid);
}
