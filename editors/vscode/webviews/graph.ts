// The page of the graph: its toolbar, its zoom and its keys.
import { button, choice, connect, html } from "./dom";
import { type Actions, asFile, type Box, type Drawing, drawingOf } from "./drawing";
import type { FromGraph, ToGraph } from "./messages";
import type { GraphReport, Link } from "./reports";

const DEPTHS = [1, 2, 3, 4, 6, 10];
const SMALLEST_LEGIBLE = 0.7;
const KEYS = "Arrows move · Enter goes to the text · E expands · O opens a body · U goes up · C centres";

type Where = "center" | "nearest";

const toolbar = html("nav");
const notes = html("p", { class: "notes", role: "status" }, "Drawing…");
const canvas = html("main");
document.body.append(toolbar, notes, canvas, html("footer", {}, KEYS));

const send = connect<ToGraph, FromGraph>(receive);
const actions: Actions = {
  reveal: (node) => node.range && send({ kind: "reveal", position: node.range.start }),
  centre: (position) => send({ kind: "centre", position }),
  expand: (node) => send({ kind: "expand", id: node.id }),
};
let shown: { graph: GraphReport; drawing: Drawing } | undefined;
let current: Box | undefined;
let scale = 1;
/** For each body that was opened here, the caller from which it was. */
const cameFrom = new Map<string, Link>();

function receive({ graph, failure, depth }: ToGraph): void {
  notes.textContent = failure ?? graph?.notes.join(" ") ?? "";
  canvas.classList.toggle("stale", !graph);
  if (!graph) return;
  const isSame = shown?.graph.computation === graph.computation && shown.graph.centre === graph.centre;
  const wasInToolbar = toolbar.contains(document.activeElement) && isSame;
  const left = current?.node;
  if (left?.range && left.bodies.some(({ name }) => name === graph.computation)) {
    cameFrom.set(graph.computation, { name: left.name, range: left.range });
  }
  const drawing = drawingOf(graph, actions);
  shown = { graph, drawing };
  toolbar.replaceChildren(...toolsFor(graph, drawing, depth));
  canvas.replaceChildren(drawing.picture);
  if (!isSame) scale = Math.max(SMALLEST_LEGIBLE, Math.min(1, fitting(drawing)));
  zoom(scale);
  select((isSame && current && drawing.boxes.get(current.node.id)) || drawing.boxes.get(graph.centre), "center");
  if (wasInToolbar && document.hasFocus()) toolbar.querySelector("select")?.focus();
}

function toolsFor(graph: GraphReport, drawing: Drawing, depth: number): HTMLElement[] {
  const depths = DEPTHS.map((each): [number, string] => [each, String(each)]);
  const callers = graph.callers.map(({ name, range }) =>
    button(`↑ ${name}`, "Go up to this caller", () => actions.centre(range.start)),
  );
  return [
    html("strong", {}, graph.computation),
    ...callers,
    ...(graph.isBody ? [] : [choice("Depth", depths, depth, (chosen) => send({ kind: "depth", depth: chosen }))]),
    button("−", "Zoom out", () => zoomOnCurrent(scale / 1.25)),
    button("+", "Zoom in", () => zoomOnCurrent(scale * 1.25)),
    button("Fit", "Show all of it", () => zoom(fitting(drawing))),
    button("Save as SVG", "Save this picture", () => send({ kind: "save", svg: asFile(drawing), name: graph.centre })),
  ];
}

function callerOf({ computation, callers, callerCount }: GraphReport): Link | undefined {
  const last = cameFrom.get(computation);
  return callers.find(({ name }) => name === last?.name) ?? ((callerCount > callers.length && last) || callers[0]);
}

function fitting({ width, height }: Drawing): number {
  return Math.min((canvas.clientWidth - 4) / width, (canvas.clientHeight - 4) / height);
}

function zoom(to: number): void {
  scale = Math.min(3, Math.max(0.02, to));
  shown?.drawing.picture.setAttribute("width", String(shown.drawing.width * scale));
  shown?.drawing.picture.setAttribute("height", String(shown.drawing.height * scale));
}

function zoomOnCurrent(to: number): void {
  zoom(to);
  if (current) scrollTo(current, "center");
}

/** Scrolls only the canvas. `scrollIntoView` would also scroll VS Code's own window, around this page. */
function scrollTo({ element }: Box, where: Where): void {
  const [box, view] = [element.getBoundingClientRect(), canvas.getBoundingClientRect()];
  const shift = (before: number, after: number) =>
    where === "center" ? (before + after) / 2 : Math.min(before, Math.max(after, 0));
  canvas.scrollBy(
    shift(box.left - view.left, box.right - view.left - canvas.clientWidth),
    shift(box.top - view.top, box.bottom - view.top - canvas.clientHeight),
  );
}

/** One box is in the order of Tab. It takes the focus only from within this page, never from the editor. */
function select(box: Box | undefined, where: Where = "nearest"): void {
  if (!box) return;
  current?.element.setAttribute("tabindex", "-1");
  current = box;
  box.element.setAttribute("tabindex", "0");
  scrollTo(box, where);
  if (document.hasFocus()) box.element.focus({ preventScroll: true });
}

function neighbour(key: string, from: Box, { graph, drawing }: NonNullable<typeof shown>): Box | undefined {
  const isOperand = (box: Box, user: Box) => graph.edges.some((e) => e.from === box.node.id && e.to === user.node.id);
  const lies: Record<string, (box: Box) => boolean> = {
    ArrowUp: (box) => isOperand(box, from),
    ArrowDown: (box) => isOperand(from, box),
    ArrowLeft: (box) => box.x < from.x,
    ArrowRight: (box) => box.x > from.x,
  };
  const distance = (box: Box) => Math.abs(box.x - from.x) + 20 * Math.abs(box.y - from.y);
  return [...drawing.boxes.values()].filter(lies[key]).sort((a, b) => distance(a) - distance(b))[0];
}

canvas.addEventListener("focusin", ({ target }) => {
  const box = [...(shown?.drawing.boxes.values() ?? [])].find(({ element }) => element === target);
  if (box !== current) select(box);
});

canvas.onkeydown = (event) => {
  if (!shown || !current || event.ctrlKey || event.metaKey || event.altKey) return;
  const { node } = current;
  const places = { o: node.bodies.at(-1)?.range, u: callerOf(shown.graph)?.range, c: node.range };
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key.startsWith("Arrow")) select(neighbour(key, current, shown));
  else if (key === "Enter" || key === " ") actions.reveal(node);
  else if (key === "e") actions.expand(node);
  else if (key === "o" || key === "u" || key === "c") places[key] && actions.centre(places[key].start);
  else return;
  event.preventDefault();
};
