import assert from "node:assert/strict";
import { test } from "node:test";
import { refusalsIn } from "../src/refusals";

test("a failed compilation is marked on the line of Python of its culprit", () => {
  const frame = { file: "model.py", line: 9, function: "layer" };
  const culprits = [{ opName: "", scope: null, stack: [frame], frame }];
  const marks = refusalsIn({ path: "dump.txt", conclusions: ["XLA failed."], errors: [], culprits });
  assert.deepEqual(
    marks.map(({ message, source }) => [message, source?.frame]),
    [["XLA failed.", frame]],
  );
});
