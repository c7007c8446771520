// Scopes as an icicle chart: each bar is as wide as its share, and the scopes in it hang below it.
import { percent } from "./amounts";
import { button, html } from "./dom";

const LEVELS = 4;
export const NARROWEST = 0.01;

interface Scope {
  path: string[];
  amount: number;
  inner: Map<string, Scope>;
}

/** An amount is a scope's own, without the scopes in it. `open` gets the path of a scope that has none in it. */
export function icicleOf(
  amounts: [string | null, number][],
  whole: number,
  written: (amount: number) => string,
  open: (path: string) => void,
): HTMLElement {
  const root = treeOf(amounts, whole);
  const chart = html("div", { class: "icicle" });

  function bar(scope: Scope, press: () => void): HTMLElement {
    const title = `${scope.path.join("/") || "All"}: ${written(scope.amount)} (${percent(scope.amount / root.amount)})`;
    return button(`${scope.path.at(-1) ?? "All"} ${written(scope.amount)}`, title, press);
  }

  function below(outer: Scope, trail: Scope[], levels: number): HTMLElement {
    const shown = [...outer.inner.values()].filter((scope) => levels && scope.amount > NARROWEST * outer.amount);
    const columns = shown
      .sort((a, b) => b.amount - a.amount)
      .map((scope) => {
        const press = () => (scope.inner.size ? draw([...trail, scope]) : open(scope.path.join("/")));
        const column = html("div", {}, bar(scope, press), below(scope, [...trail, scope], levels - 1));
        column.style.width = `${(100 * scope.amount) / outer.amount}%`;
        return column;
      });
    return html("div", { class: "level" }, ...columns);
  }

  /** The last scope of the trail fills the width, and those above it lead back. */
  function draw(trail: Scope[]): void {
    const hadFocus = chart.contains(document.activeElement);
    const bars = trail.map((scope, n) => bar(scope, () => draw(trail.slice(0, n + 1))));
    chart.replaceChildren(...bars, below(trail[trail.length - 1], trail, LEVELS));
    if (hadFocus) bars[bars.length - 1].focus();
  }

  draw([root]);
  return chart;
}

function treeOf(amounts: [string | null, number][], whole: number): Scope {
  const root: Scope = { path: [], amount: whole, inner: new Map() };
  for (const [key, amount] of amounts) {
    let outer = root;
    for (const name of key?.split("/") ?? []) {
      const scope = outer.inner.get(name) ?? { path: [...outer.path, name], amount: 0, inner: new Map() };
      scope.amount += amount;
      outer.inner.set(name, scope);
      outer = scope;
    }
  }
  return root;
}
