// Builds a sprite of only the icons in use: a browser parses every symbol on each page, and Lucide has thousands.
import { readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const SOURCES = ["backend", "static", "templates"];

/** Returns Lucide's sprite without the icons whose names do not occur as a quoted string in SOURCES. */
export function buildIconSprite() {
  const text = SOURCES.flatMap((directory) =>
    readdirSync(directory, { recursive: true }).map((file) => join(directory, file)),
  )
    .filter((path) => /\.(js|py|html)$/.test(path) && !path.startsWith(join("static", "vendor")))
    .map((path) => readFileSync(path, "utf8"))
    .join("\n");
  const quoted = new Set(text.match(/(?<=["'])[a-z0-9-]+(?=["'])/g));
  const sprite = readFileSync(createRequire(import.meta.url).resolve("lucide-static/sprite.svg"), "utf8");
  // An alias symbol needs its target symbol too.
  for (const [, alias, target] of sprite.matchAll(/<symbol id="([^"]+)"[^>]*>\s*<use href="#([^"]+)"/g)) {
    if (quoted.has(alias)) quoted.add(target);
  }
  return sprite.replace(/\s*<symbol id="([^"]+)".*?<\/symbol>/gs, (symbol, name) => (quoted.has(name) ? symbol : ""));
}
