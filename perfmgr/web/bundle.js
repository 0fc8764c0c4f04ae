// Bundles src/ and writes the page's files, as C++ initialisers of Asset, to the path given.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, extname } from "node:path";
import { buildSync } from "esbuild";

/** @type {Record<string, string>} */
const CONTENT_TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

const licence = `/*! Includes uPlot.\n\n${readFileSync("node_modules/uplot/LICENSE", "utf8")}*/`;
const { outputFiles } = buildSync({
  entryPoints: ["src/app.ts", "src/index.html", "src/icon.svg"],
  loader: { ".html": "copy", ".svg": "copy" },
  banner: { js: licence, css: licence },
  bundle: true,
  minify: true,
  target: "es2022",
  outdir: "page",
  write: false,
});

/** @param {import("esbuild").OutputFile} file */
function initialiser({ path, contents }) {
  const escapes = Array.from(contents, (byte) => `\\${byte.toString(8)}`).join("");
  const type = CONTENT_TYPES[extname(path)];
  return `{"/${basename(path)}", "${type}", {"${escapes}", ${contents.length}}},\n`;
}

const [output] = process.argv.slice(2);
if (!output) throw new Error("usage: node bundle.js OUTPUT");
writeFileSync(output, outputFiles.map(initialiser).join(""));
