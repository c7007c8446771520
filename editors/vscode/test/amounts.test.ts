import assert from "node:assert/strict";
import { test } from "node:test";
import { byteSize, duration, rounded } from "../webviews/amounts";

test("amounts read as on the command line, and the unknown is not zero", () => {
  assert.deepEqual([0, 1024, 4_000_000, null].map(byteSize), ["0 B", "1 KiB", "3.81 MiB", "?"]);
  assert.deepEqual([512, 1500, 38_700_000_000, null].map(rounded), ["512", "1.5k", "38.7G", "?"]);
  assert.deepEqual([0, 2e-4, 0.99999, 313.6, null].map(duration), ["0 s", "200 µs", "1 s", "314 s", "?"]);
});
