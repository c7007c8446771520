import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { copyMissing } from "../src/copies";

test("copying again keeps edits and other files, and brings back what was deleted", async (context) => {
  const folder = () => {
    const made = mkdtempSync(join(tmpdir(), "hlo-"));
    context.after(() => rmSync(made, { recursive: true }));
    return made;
  };
  const [from, to] = [folder(), join(folder(), "storage", "examples")];
  for (const name of ["edited.hlo", "deleted.hlo"]) writeFileSync(join(from, name), "original");
  await copyMissing(from, to);
  for (const name of ["edited.hlo", "own.hlo"]) writeFileSync(join(to, name), "mine");
  rmSync(join(to, "deleted.hlo"));
  await copyMissing(from, to);
  const found = Object.fromEntries(readdirSync(to).map((name) => [name, readFileSync(join(to, name), "utf8")]));
  assert.deepEqual(found, { "deleted.hlo": "original", "edited.hlo": "mine", "own.hlo": "mine" });
});
