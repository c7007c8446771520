// Scopes as an icicle chart: each bar is as wide as its share, and the scopes in it hang below it.
import { percent } from "./amounts";
import { button, html } from "./dom";
import type { InstructionRow, ScopeNode } from "./reports";
import { partsOf } from "./scopes";

const LEVELS = 4;
const NARROWEST = 0.02;
const FEWEST_AT_THE_TOP = 8;

/** A click on a bar makes it fill the width. If it does already, or has nothing in it, the click goes to its source. */
export function icicleOf(
  root: ScopeNode,
  written: (amount: number) => string,
  open: (at: InstructionRow) => void,
): HTMLElement {
  const chart = html("div", { class: "icicle" });

  function bar(trail: ScopeNode[], isWidest = false): HTMLElement {
    const { name, amount, inner, at } = trail[trail.length - 1];
    const path = trail.slice(1).map((scope) => scope.name);
    const title = `${path.join("/") || "All"}: ${written(amount)} (${percent(amount / root.amount)})`;
    const press = () => (inner.length && !isWidest ? draw(trail) : at && open(at));
    return button(`${name || "All"} · ${written(amount)}`, title, press);
  }

  function below(trail: ScopeNode[], narrowest: number, levels: number): HTMLElement {
    const outer = trail[trail.length - 1];
    const parts =
      levels && outer.amount >= narrowest ? partsOf(outer, narrowest, levels === LEVELS ? FEWEST_AT_THE_TOP : 0) : [];
    const columns = parts.map((part) => {
      // The bar of the others has nothing under it, since its scopes are too narrow to be seen.
      const depth = outer.inner.includes(part) ? levels - 1 : 0;
      const column = html("div", {}, bar([...trail, part]), below([...trail, part], narrowest, depth));
      column.style.width = `${(100 * part.amount) / outer.amount}%`;
      return column;
    });
    return html("div", { class: "level" }, ...columns);
  }

  /** The last scope of the trail fills the width, and those above it lead back. */
  function draw(trail: ScopeNode[]): void {
    const hadFocus = chart.contains(document.activeElement);
    const bars = trail.map((_, n) => bar(trail.slice(0, n + 1), n === trail.length - 1));
    chart.replaceChildren(...bars, below(trail, NARROWEST * trail[trail.length - 1].amount, LEVELS));
    if (hadFocus) bars[bars.length - 1].focus();
  }

  draw([root]);
  return chart;
}
