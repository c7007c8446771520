// Bundles the client and the server into hlo-lsp.vsix. Set PYTHON to choose the interpreter that runs pip.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const MOST_BYTES = 2_500_000;
const LIBS = "dist/server/libs";
// What only rich's code listings need, and programs that name the building machine's Python.
const NOT_NEEDED = /^(pygments|bin)\b/i;

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});

await build({
  entryPoints: ["webviews/graph.ts", "webviews/memory.ts", "webviews/style.css"],
  outdir: "dist/webviews",
  bundle: true,
  minify: true,
});
for (const name of ["several-faults.hlo", "neighbours.hlo", "neighbours.py"]) {
  cpSync(`../../examples/${name}`, `dist/examples/${name}`);
}
for (const name of ["editor.png", "memory.png", "graph.png"])
  cpSync(`../../docs/images/${name}`, `dist/images/${name}`);

// VS Code loads the pictures of an extension's page only over HTTPS. Without IMAGES_URL, the walkthrough alone has them.
const page = readFileSync("README.md", "utf8");
const images = process.env.IMAGES_URL;
const hosted = (_, label, name) => (images ? `${label}(${images}/${name})\n\n` : "");
writeFileSync("dist/README.md", page.replace(/(!\[.*\])\(.*\/(.*\.png)\)\r?\n\r?\n/g, hosted));
writeFileSync(
  "dist/getting-hlo.md",
  page.split(/^(?=## )/m).find((part) => part.startsWith("## Getting HLO")),
);

const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
// setuptools would otherwise pack whatever an earlier build left there.
rmSync("../../build", { recursive: true, force: true });
execFileSync(python, ["-m", "pip", "install", "--quiet", "--no-compile", "--target", LIBS, "../.."], {
  stdio: "inherit",
});
for (const name of readdirSync(LIBS)) {
  if (NOT_NEEDED.test(name)) rmSync(`${LIBS}/${name}`, { recursive: true });
  for (const list of ["RECORD", "sboms"])
    if (name.endsWith(".dist-info")) rmSync(`${LIBS}/${name}/${list}`, { recursive: true, force: true });
}
// protobuf's compiled part fits only this machine. Without it, protobuf falls back on plain Python.
rmSync(`${LIBS}/google/_upb`, { recursive: true, force: true });
const compiled = readdirSync(LIBS, { recursive: true }).filter((name) => /\.(so|pyd|dll|dylib)$/.test(name));
assert.deepEqual(compiled, [], "the bundle has to run on every platform");
cpSync("server/main.py", "dist/server/main.py");

const { version } = JSON.parse(readFileSync("package.json", "utf8"));
const installed = `${LIBS}/hlo_lsp-${version}.dist-info`;
assert(existsSync(installed), `package.json has version ${version}, but hlo_lsp/__init__.py has another`);
rmSync(`${installed}/direct_url.json`); // It holds the path of this checkout.

await createVSIX({
  packagePath: "hlo-lsp.vsix",
  readmePath: "dist/README.md",
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
const { size } = statSync("hlo-lsp.vsix");
assert(size < MOST_BYTES, `hlo-lsp.vsix has ${size} bytes; keep it under ${MOST_BYTES}`);
