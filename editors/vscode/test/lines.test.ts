import assert from "node:assert/strict";
import { test } from "node:test";
import { lineNow, linesOf } from "../src/lines";

const followed = (now: string) =>
  [0, 1, 2, 3].map((n) => lineNow(n, linesOf("x = f(x)\ny = x @ x\nx = f(x)"), linesOf(now)));

test("a line is followed past new lines, indentation and other line ends", () => {
  assert.deepEqual(followed("\ufeffif a:\r\n  x = f(x)\r\n\r\n  y = x @ x\r\nx = f(x)"), [1, 3, 4, undefined]);
});

test("a line that was changed, or whose twin has gone, is lost", () => {
  assert.deepEqual(followed("x = f(x)\ny = x * x\nx = f(x)"), [0, undefined, 2, undefined]);
  assert.deepEqual(followed("y = x @ x\nx = f(x)"), [undefined, 0, undefined, undefined]);
});
