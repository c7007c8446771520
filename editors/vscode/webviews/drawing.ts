// Lays a graph out with dagre, and draws it as SVG.
import dagre from "@dagrejs/dagre";
import type { Position } from "vscode-languageclient";
import { svg } from "./dom";
import type { GraphEdge, GraphNode, GraphReport } from "./reports";

const CHARACTER = 7.3;
const LINE = 16;
const PADDING = 8;
const COPIED = [
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-width",
  "stroke-dasharray",
  "font-family",
  "font-size",
  "font-weight",
];

export interface Actions {
  reveal(node: GraphNode): void;
  centre(position: Position): void;
  expand(node: GraphNode): void;
}
export interface Box {
  node: GraphNode;
  element: SVGGElement;
  x: number;
  y: number;
}
export interface Drawing {
  picture: SVGSVGElement;
  width: number;
  height: number;
  boxes: Map<string, Box>;
}
interface Row {
  text: string;
  kind: string;
  press?: () => void;
}

export function drawingOf(graph: GraphReport, actions: Actions): Drawing {
  // Numbers stand for the names, which dagre would use as the keys of plain objects.
  const keys = new Map(graph.nodes.map((node, n) => [node.id, String(n)]));
  const key = (id: string) => keys.get(id) ?? "";
  const rows = graph.nodes.map((node) => rowsOf(node, actions));
  const layout = new dagre.graphlib.Graph();
  layout.setGraph({ nodesep: 18, ranksep: 36, edgesep: 10, marginx: 16, marginy: 16 });
  rows.forEach((own, n) => {
    const width = Math.max(...own.map((row) => row.text.length)) * CHARACTER + 2 * PADDING;
    layout.setNode(String(n), { width, height: own.length * LINE + PADDING });
  });
  for (const edge of graph.edges) layout.setEdge(key(edge.from), key(edge.to), {});
  dagre.layout(layout);

  const boxes = new Map<string, Box>();
  graph.nodes.forEach((node, n) => {
    const { x, y, width, height } = layout.node(String(n));
    const element = boxOf(node, rows[n], width, height, actions);
    element.setAttribute("transform", `translate(${x - width / 2} ${y - height / 2})`);
    element.classList.toggle("centre", node.id === graph.centre && !graph.isBody);
    boxes.set(node.id, { node, element, x, y });
  });
  const arrows = graph.edges.map((edge) => arrowOf(edge, layout.edge(key(edge.from), key(edge.to)).points));
  const { width = 0, height = 0 } = layout.graph();
  const head = svg("path", { d: "M0 0L8 4L0 8z", class: "head" });
  const marker = svg("marker", { id: "head", refX: 8, refY: 4, markerWidth: 8, markerHeight: 8, orient: "auto" }, head);
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": `The graph of ${graph.computation}` },
    svg("defs", {}, marker),
    svg("rect", { width, height, class: "paper" }),
    ...arrows,
    ...[...boxes.values()].map((box) => box.element),
  );
  return { picture, width, height, boxes };
}

function rowsOf(node: GraphNode, actions: Actions): Row[] {
  const hidden = [counted(node.hiddenOperands, "operand"), counted(node.hiddenUsers, "user")].filter(Boolean);
  const [problem] = node.problems;
  const rows: Row[] = [
    { text: node.name, kind: "name" },
    { text: node.operation, kind: "" },
    { text: node.shape, kind: "faint" },
    { text: node.source, kind: "faint" },
    { text: problem ? `✖ ${cut(problem.message, 44)}` : "", kind: problem?.severity },
    ...node.bodies.slice(0, 4).map(({ name, range }) => ({
      text: `open ${cut(name, 30)}`,
      kind: "action",
      press: () => actions.centre(range.start),
    })),
    { text: hidden.length ? `+ ${hidden.join(", ")}` : "", kind: "action", press: () => actions.expand(node) },
  ];
  return rows.filter((row) => row.text);
}

function boxOf(node: GraphNode, rows: Row[], width: number, height: number, actions: Actions): SVGGElement {
  const description = [...node.details, ...node.problems.map((problem) => problem.message)].join("\n") || node.name;
  const severities = node.problems.map((problem) => `has-${problem.severity}`);
  const texts = rows.map(({ text, kind, press }, n) => {
    const element = svg("text", { x: PADDING, y: (n + 1) * LINE, class: kind }, text);
    element.onclick = (event) => {
      if (press) event.stopPropagation();
      press?.();
    };
    return element;
  });
  const box = svg(
    "g",
    { class: ["box", node.role, ...severities].join(" "), tabindex: -1, role: "button", "aria-label": description },
    svg("title", {}, description),
    svg("rect", { width, height, rx: 5 }),
    ...texts,
  );
  box.onclick = () => actions.reveal(node);
  box.ondblclick = () => node.range && actions.centre(node.range.start);
  return box;
}

function arrowOf(edge: GraphEdge, points: { x: number; y: number }[]): SVGGElement {
  const end = points[points.length - 1];
  const bends = points.slice(1, -1).map((point, n, all) => {
    const next = all[n + 1];
    return `Q${point.x} ${point.y} ${next ? (point.x + next.x) / 2 : end.x} ${next ? (point.y + next.y) / 2 : end.y}`;
  });
  const d = `M${points[0].x} ${points[0].y}${bends.join("") || `L${end.x} ${end.y}`}`;
  const line = svg("path", { d, class: edge.isControl ? "arrow control" : "arrow", "marker-end": "url(#head)" });
  const comesFromRight = points[points.length - 2].x > end.x + 1;
  const place = { x: end.x + (comesFromRight ? -6 : 6), y: end.y - 5, "text-anchor": comesFromRight ? "end" : "start" };
  return svg("g", {}, line, edge.label && svg("text", { ...place, class: "faint" }, edge.label));
}

/** With the theme's present colours written into it, so that it looks the same elsewhere. */
export function asFile({ picture, width, height }: Drawing): string {
  const copy = picture.cloneNode(true) as SVGSVGElement;
  const originals = picture.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((element, n) => {
    const style = getComputedStyle(originals[n]);
    if (element.matches("rect, path, text"))
      for (const name of COPIED) element.setAttribute(name, style.getPropertyValue(name));
  });
  copy.setAttribute("width", String(width));
  copy.setAttribute("height", String(height));
  return new XMLSerializer().serializeToString(copy);
}

function counted(number: number, noun: string): string {
  return number ? `${number} ${noun}${number === 1 ? "" : "s"}` : "";
}

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
