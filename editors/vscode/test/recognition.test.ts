import assert from "node:assert/strict";
import { test } from "node:test";
import { languageOf } from "../src/recognition";

const MODULE = "HloModule m\n\nENTRY e {\n  ROOT a = f32[2]{0} parameter(0)\n}\n";

test("plain text that is HLO, holds some, or only speaks of it", () => {
  assert.equal(languageOf("/a.txt", `// a comment\n${MODULE}`), "hlo");
  assert.equal(languageOf("Untitled-1", "%a = f32[2] negate(%b)"), "hlo");
  assert.equal(languageOf("/slurm-123.out", `step 1\nI0302 09:15:01.1 42 a.cc:5] ${MODULE}`), "log");
  assert.equal(languageOf("/notes.txt", "The HloModule class, and more"), undefined);
});

test("XLA's reports are left alone", () => {
  const report = "allocation 0\n from instruction: %a = f32[2]{0} parameter(0)";
  assert.equal(languageOf("/module_0001.f.cpu_after_optimizations-buffer-assignment.txt", report), undefined);
});
