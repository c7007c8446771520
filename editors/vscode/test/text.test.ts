import assert from "node:assert/strict";
import { test } from "node:test";
import { plain } from "../src/text";

test("a document's text makes no link and no icon", () => {
  assert.equal(plain("[run](command:x) $(bug)"), "[run] (command:x) $ (bug)");
});
