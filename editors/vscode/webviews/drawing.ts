// Lays a graph out with dagre, and draws it as SVG.
import dagre, { type EdgeLabel } from "@dagrejs/dagre";
import type { Position } from "vscode-languageclient";
import { svg } from "./dom";
import type { GraphEdge, GraphNode, GraphReport } from "./reports";
import { type Point, routesOf } from "./routes";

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
  layout.setGraph({ nodesep: 18, ranksep: 56, edgesep: 10, marginx: 16, marginy: 16 });
  rows.forEach((own, n) => {
    const width = Math.max(...own.map((row) => row.text.length)) * CHARACTER + 2 * PADDING;
    layout.setNode(String(n), { width, height: own.length * LINE + PADDING });
  });
  // Where no crossing decides, dagre puts the later edge on the left.
  for (const { from, to, label } of [...graph.edges].reverse()) {
    const room = label ? { width: label.length * CHARACTER + 4, height: LINE, labelpos: "c" as const } : {};
    layout.setEdge(key(from), key(to), room);
  }
  dagre.layout(layout);

  const boxes = new Map<string, Box>();
  graph.nodes.forEach((node, n) => {
    const { x, y, width, height } = layout.node(String(n));
    const element = boxOf(node, rows[n], width, height, actions);
    element.setAttribute("transform", `translate(${x - width / 2} ${y - height / 2})`);
    element.classList.toggle("centre", node.id === graph.centre && !graph.isBody);
    boxes.set(node.id, { node, element, x, y });
  });
  const laid = graph.edges.map(({ from, to }) => layout.edge(key(from), key(to)));
  const routes = routesOf(
    layout.nodes().map((id) => layout.node(id)),
    graph.edges.map(({ from, to }, n) => ({
      from: layout.node(key(from)),
      to: layout.node(key(to)),
      points: laid[n].points ?? [],
    })),
  );
  const arrows = graph.edges.map((edge, n) => arrowOf(edge, routes[n], laid[n]));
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
    ...(problem ? wrapped(`✖ ${cut(problem.message, 200)}`).map((text) => ({ text, kind: problem.severity })) : []),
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

/** Its lines are straight, since a curve that cuts their corners would cross boxes. */
function arrowOf(edge: GraphEdge, points: Point[], { x = 0, y = 0, width = 0, height = 0 }: EdgeLabel): SVGGElement {
  const d = `M${points.map((point) => `${point.x} ${point.y}`).join("L")}`;
  const line = svg("path", { d, class: edge.isControl ? "arrow control" : "arrow", "marker-end": "url(#head)" });
  const paper = svg("rect", { x: x - width / 2, y: y - height / 2, width, height, class: "paper" });
  const label = svg("text", { x, y: y + 4, "text-anchor": "middle", class: "faint" }, edge.label);
  return svg("g", {}, line, ...(edge.label ? [paper, label] : []));
}

/** Writes the theme's present colours into the picture, so that it looks the same elsewhere. */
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

function wrapped(text: string): string[] {
  return text.match(/\S.{0,45}(?=\s|$)|\S{1,46}/g) ?? [];
}

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
