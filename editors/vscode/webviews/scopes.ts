// Divides a scope into the bars that hang below it, so that they add up to the whole of it.
import type { ScopeNode } from "./reports";

/** Returns the inner scopes that are wide enough or among the first `fewest`, one for the rest, and its own part. */
export function partsOf(scope: ScopeNode, narrowest: number, fewest: number): ScopeNode[] {
  const wide = Math.max(fewest, scope.inner.filter(({ amount }) => amount >= narrowest).length);
  const rest = scope.inner.slice(wide);
  const amount = rest.reduce((sum, each) => sum + each.amount, 0);
  const others =
    rest.length > 1
      ? [{ name: `${rest.length} ${wide ? "others" : "scopes"}`, amount, own: 0, at: rest[0].at, inner: rest }]
      : rest;
  const own = { name: scope.name ? "its own" : "no scope", amount: scope.own, own: scope.own, at: scope.at, inner: [] };
  return [...scope.inner.slice(0, wide), ...others, ...(scope.inner.length && scope.own ? [own] : [])];
}
