import assert from "node:assert/strict";
import { test } from "node:test";
import { gainOf } from "../src/gains";

const answer = (module: string, mebibytes: number, ...codes: string[]) => ({
  module,
  neededBytes: mebibytes * 2 ** 20,
  findings: codes.map((code) => ({ code })),
});

test("a second run says what it needs, and which findings have gone or come", () => {
  const before = answer("jit_step", 48.3, "could-donate", "could-donate", "padding");
  assert.equal(
    gainOf(before, answer("jit_step", 29, "padding", "recompiled")),
    "It needed 48.3 MiB in the run before, now 29 MiB; could-donate is gone; recompiled is new.",
  );
  assert.equal(gainOf(before, before), "It needed 48.3 MiB in the run before, as it does now.");
});

test("two different modules are not compared", () => {
  assert.equal(gainOf(answer("jit_step", 48), answer("jit_init", 2)), undefined);
});
