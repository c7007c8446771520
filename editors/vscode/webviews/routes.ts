// Routes a graph's arrows around its boxes. An arrow slants only between two rows of boxes, where there are none.

export interface Point {
  x: number;
  y: number;
}
/** Its point is its centre. */
export interface Rectangle extends Point {
  width: number;
  height: number;
}
/** The layout's points lead from one border to the other, by way of a free place in each row between. */
export interface Arrow {
  from: Rectangle;
  to: Rectangle;
  points: Point[];
}

const CLEARANCE = 8;
const MOST_BETWEEN_PORTS = 40;

export function routesOf(boxes: Rectangle[], arrows: Arrow[]): Point[][] {
  const reaches = new Map<number, number>();
  for (const { y, height } of boxes) reaches.set(y, Math.max(reaches.get(y) ?? 0, height / 2 + CLEARANCE));
  const above = ({ x, y }: Point) => ({ x, y: y - (reaches.get(y) ?? 0) });
  const below = ({ x, y }: Point) => ({ x, y: y + (reaches.get(y) ?? 0) });

  /** Spreads the arrows at one end of a box along its side, in the order of where they go. */
  function port(arrow: Arrow, end: "from" | "to"): number {
    const heading = ({ points }: Arrow) => points.at(end === "from" ? 1 : -2)?.x ?? 0;
    const box = arrow[end];
    const all = arrows.filter((each) => each[end] === box).sort((a, b) => heading(a) - heading(b));
    return box.x + (all.indexOf(arrow) - (all.length - 1) / 2) * Math.min(MOST_BETWEEN_PORTS, box.width / all.length);
  }

  return arrows.map((arrow) => {
    const { from, to, points } = arrow;
    if (to.y <= from.y) return points; // Only a module with a cycle has such an arrow.
    const [start, end] = [port(arrow, "from"), port(arrow, "to")];
    return [
      { x: start, y: from.y + from.height / 2 },
      below({ x: start, y: from.y }),
      ...points.slice(1, -1).flatMap((point) => [above(point), below(point)]),
      above({ x: end, y: to.y }),
      { x: end, y: to.y - to.height / 2 },
    ];
  });
}
