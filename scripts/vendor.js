// Rebuilds static/vendor from node_modules: one ES module per library, with its licences and a pointer to its types.
import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { buildIconSprite } from "./icons.js";

const VENDOR = "static/vendor";

// `packages` are those whose code ends up in the bundle.
const LIBRARIES = {
  openseadragon: { packages: ["openseadragon"], exports: 'export { default } from "openseadragon";' },
  rbush: { packages: ["rbush", "quickselect"], exports: 'export { default } from "rbush";' },
  clipper: {
    packages: ["clipper2-ts"],
    exports: 'export { Clipper, ClipType, EndType, FillRule, JoinType, PolyTree64 } from "clipper2-ts";',
  },
  idb: { packages: ["idb"], exports: 'export * from "idb";' },
  idiomorph: { packages: ["idiomorph"], exports: 'export { Idiomorph } from "idiomorph";' },
  sha256: { packages: ["hash-wasm"], exports: 'export { createSHA256 } from "hash-wasm";' },
  zip: {
    packages: ["@zip.js/zip.js"],
    exports:
      'export { BlobReader, BlobWriter, configure, ZipReader, ZipWriter } from "@zip.js/zip.js/lib/zip-core.js";',
  },
  chart: { packages: ["chart.js", "@kurkle/color"], exports: 'export { default } from "chart.js/auto";' },
};

function findPackageDirectory(name) {
  const roots = createRequire(import.meta.url).resolve.paths(name);
  return roots.map((root) => join(root, name)).find(existsSync);
}

function createVendorDirectory(name, packages) {
  const directory = join(VENDOR, name);
  mkdirSync(directory, { recursive: true });
  for (const included of packages) {
    const source = findPackageDirectory(included);
    const licence = readdirSync(source).find((file) => file.startsWith("LICENSE"));
    copyFileSync(join(source, licence), join(directory, `LICENSE-${included.replace("@", "").replace("/", "-")}.txt`));
  }
  return directory;
}

rmSync(VENDOR, { recursive: true, force: true });

for (const [name, { packages, exports }] of Object.entries(LIBRARIES)) {
  const directory = createVendorDirectory(name, packages);
  const stdin = { contents: exports, resolveDir: "." };
  buildSync({
    stdin,
    outfile: join(directory, "index.js"),
    bundle: true,
    format: "esm",
    minify: true,
    target: "es2022",
  });
  writeFileSync(join(directory, "index.d.ts"), `${exports}\n`);
}

writeFileSync(join(createVendorDirectory("lucide", ["lucide-static"]), "sprite.svg"), buildIconSprite());

// A browser fetches only the alphabets that a page uses.
buildSync({
  entryPoints: [join(findPackageDirectory("@fontsource-variable/inter"), "index.css")],
  outdir: createVendorDirectory("inter", ["@fontsource-variable/inter"]),
  bundle: true,
  loader: { ".woff2": "file" },
  assetNames: "[name]",
});
