import assert from "node:assert/strict";
import { test } from "node:test";
import dagre from "@dagrejs/dagre";
import { type Point, type Rectangle, routesOf } from "../webviews/routes";

function crosses(route: Point[], box: Rectangle): boolean {
  const along = (a: Point, b: Point) =>
    Array.from({ length: 100 }, (_, n) => ({ x: a.x + ((b.x - a.x) * n) / 100, y: a.y + ((b.y - a.y) * n) / 100 }));
  const isInside = ({ x, y }: Point) => Math.abs(x - box.x) < box.width / 2 && Math.abs(y - box.y) < box.height / 2;
  return route.slice(1).some((point, n) => along(route[n], point).some(isInside));
}

test("no arrow crosses a box, where the layout's own would", () => {
  const layout = new dagre.graphlib.Graph().setGraph({ nodesep: 18, ranksep: 56 });
  for (let n = 0; n < 20; n++) {
    layout.setNode(`${n}`, { width: 120 + 40 * (n % 4), height: 40 + 32 * (n % 3) });
    for (const operand of n < 19 ? [n >> 1, n % 3] : [0, 2, 4, 6, 8, 10, 12, 14, 16]) {
      if (operand < n) layout.setEdge(`${operand}`, `${n}`, {});
    }
  }
  dagre.layout(layout);
  const boxes = layout.nodes().map((id) => layout.node(id));
  const arrows = layout.edges().map((e) => ({ from: layout.node(e.v), to: layout.node(e.w), ...layout.edge(e) }));
  const crossing = (routes: Point[][]) => routes.filter((route) => boxes.some((box) => crosses(route, box))).length;
  assert.ok(crossing(arrows.map(({ points }) => points)));
  assert.equal(crossing(routesOf(boxes, arrows)), 0);
});
