// Bundles the client and the server into hlo-lsp.vsix. Set PYTHON to choose the interpreter that runs pip.
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, rmSync } from "node:fs";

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

const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
// setuptools would otherwise pack whatever an earlier build left there.
rmSync("../../build", { recursive: true, force: true });
execFileSync(python, ["-m", "pip", "install", "--quiet", "--no-compile", "--target", "dist/server/libs", "../.."], {
  stdio: "inherit",
});
// Both of these record paths of the machine that built them.
rmSync("dist/server/libs/bin", { recursive: true, force: true });
for (const name of readdirSync("dist/server/libs").filter((name) => name.endsWith(".dist-info"))) {
  rmSync(`dist/server/libs/${name}/direct_url.json`, { force: true });
}
copyFileSync("server/main.py", "dist/server/main.py");

await createVSIX({ packagePath: "hlo-lsp.vsix", dependencies: false, allowMissingRepository: true, skipLicense: true });
