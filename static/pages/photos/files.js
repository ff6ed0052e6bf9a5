/** Finds the photos in the selected files. Zips are opened here, so each photo has its own progress and can resume. */

import { readPageData } from "../../app/dom.js";
import { decodeNames } from "./zip-names.js";

/** @typedef {import("../../app/file-input.js").Source & {lot?: string}} Source `lot` is one that the user has named. */

const rules = readPageData("upload-rules");
const IGNORED_PATH = new RegExp(rules.clutter, "i");
const UNSAFE_PATH = new RegExp(rules.outside);

/**
 * Returns the photos in `source` if it is a zip, or else `[source]`.
 * @param {Source} source
 * @returns {Promise<Source[]>}
 */
export async function expandZip(source) {
  if (!/\.zip$/i.test(source.path)) return [source];
  const { BlobReader, BlobWriter, ZipReader, configure } = await import("../../vendor/zip/index.js");
  configure({ useWebWorkers: false });
  const entries = await new ZipReader(new BlobReader(await source.read())).getEntries().catch(() => {
    throw new Error("the zip is damaged, cut short or holds an unsafe path.");
  });
  const size = entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0);
  if (size > rules.maxPackingRatio * source.size + rules.freeBytes) {
    throw new Error(`it unpacks to over ${rules.maxPackingRatio} times its size.`);
  }
  const zipPath = source.path.slice(0, -4);
  const { names, lot } = await decodeNames(source.path, entries);
  const members = entries
    .flatMap((entry, index) => {
      if (entry.directory) return [];
      const name = names[index].replaceAll("\\", "/").replace(/^\.\//, "");
      const readEntry = async () => {
        if (UNSAFE_PATH.test(name)) throw new Error("the path leaves the zip's folder.");
        return entry.getData(new BlobWriter(), { checkSignature: true });
      };
      return [{ path: `${zipPath}/${name}`, size: entry.uncompressedSize, read: readEntry, lot }];
    })
    .filter(shouldUpload);
  return stripRootDirectory(members, zipPath);
}

/**
 * Removes a root directory named like the zip, so June.zip maps to June/ with or without one, as on the server.
 * @param {Source[]} members
 * @param {string} zipPath without ".zip"
 */
function stripRootDirectory(members, zipPath) {
  const parts = zipPath.split("/");
  const prefix = `${zipPath}/${parts.at(-1)}/`.normalize().toLowerCase();
  if (!members.every(({ path }) => path.normalize().toLowerCase().startsWith(prefix))) return members;
  return members.map((member) => {
    const path = [...parts, ...member.path.split("/").slice(parts.length + 1)].join("/");
    return { ...member, path };
  });
}

/**
 * Whether to upload a file. Companion files are skipped only inside a directory, so a directly selected one gets an
 * error.
 * @param {Source} source
 */
export function shouldUpload({ path }) {
  const suffix = path.slice(path.lastIndexOf(".")).toLowerCase();
  return !IGNORED_PATH.test(path) && !(path.includes("/") && rules.companions.includes(suffix));
}
