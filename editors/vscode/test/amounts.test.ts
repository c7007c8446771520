import assert from "node:assert/strict";
import { test } from "node:test";
import { byteSize, rounded } from "../webviews/amounts";

test("amounts read as on the command line, and the unknown is not zero", () => {
  assert.deepEqual([0, 1024, 4_000_000, null].map(byteSize), ["0 B", "1 KiB", "3.81 MiB", "?"]);
  assert.deepEqual([512, 1500, 38_700_000_000, null].map(rounded), ["512", "1.5k", "38.7G", "?"]);
});
