import assert from "node:assert/strict";
import { test } from "node:test";
import type { ScopeNode } from "../webviews/reports";
import { partsOf } from "../webviews/scopes";

const leaf = (name: string, amount: number): ScopeNode => ({ name, amount, own: amount, at: null, inner: [] });
const blocks = Array.from({ length: 200 }, (_, n) => leaf(`block${n}`, 1));
const encoder = { ...leaf("encoder", 300), own: 30, inner: [leaf("embedding", 70), ...blocks] };
const labels = (parts: ScopeNode[]) => parts.map(({ name, amount }) => `${name}: ${amount}`);

test("the bars under a scope add up to it, with its narrow scopes and its own part", () => {
  assert.deepEqual(labels(partsOf(encoder, 3, 0)), ["embedding: 70", "200 others: 200", "its own: 30"]);
  assert.deepEqual(partsOf(blocks[0], 3, 0), []);
});

test("the bar of the others opens into more of them", () => {
  const [, others] = partsOf(encoder, 3, 0);
  assert.deepEqual(labels(partsOf(others, 3, 2)), ["block0: 1", "block1: 1", "198 others: 198"]);
});
