// The page of memory and cost.
import { byteSize, rounded } from "./amounts";
import { button, choice, connect, html } from "./dom";
import type { FromMemory, ToMemory } from "./messages";
import { plotOf } from "./plot";
import type { Buffer, CostReport, LineBytes, Located, Moment, Timeline } from "./reports";

const FIRST_ROWS = 8;
const IN_LIBRARY = /(?:^|[/\\])(?:site|dist)-packages[/\\]/;

type Cell = string | HTMLElement;

const memorySection = html("section", {}, html("p", { role: "status" }, "Counting…"));
const liveSection = html("div");
const costSection = html("section");
document.body.append(memorySection, costSection);

const send = connect<ToMemory, FromMemory>(receive);
let peakMoment: number | undefined;

function receive(message: ToMemory): void {
  if (message.kind === "report") {
    const { timeline, cost } = message;
    peakMoment = timeline.result?.peak.moment;
    memorySection.replaceChildren(
      ...(timeline.result ? memoryOf(timeline.result) : lacking("Memory", timeline.failure)),
    );
    costSection.replaceChildren(...(cost.result ? costOf(cost.result) : lacking("Cost", cost.failure)));
  }
  if (message.live) liveSection.replaceChildren(...liveOf(message.live));
}

function lacking(title: string, failure = "There was no answer."): HTMLElement[] {
  return [html("h1", {}, `${title} is unknown`), html("p", {}, failure)];
}

function memoryOf(timeline: Timeline): HTMLElement[] {
  const { module, peak, spaces, space, isScheduled, isComplete } = timeline;
  const size = `${isScheduled ? (isComplete ? "" : "at least ") : "an estimated "}${byteSize(peak.bytes)}`;
  const options = [0, ...spaces.map((each) => each.space)].map((n): [number, string] => [n, n ? `S(${n})` : "default"]);
  return [
    html("h1", {}, `${module ?? "This module"} peaks at ${size}`),
    html("p", { class: "notes" }, timeline.notes.join(" ")),
    ...(spaces.length
      ? [choice("Memory space", options, space, (chosen) => send({ kind: "space", space: chosen }))]
      : []),
    plotOf(timeline, (moment) => send({ kind: "moment", moment })),
    liveSection,
  ];
}

function liveOf({ moment, at, bytes, buffers, live, lines }: Moment): HTMLElement[] {
  const share = (part: number) => html("meter", { max: bytes, value: part });
  const when = moment === peakMoment ? "at the peak" : `at moment ${moment}`;
  const ranked = [...lines].sort((a, b) => b.bytes - a.bytes);
  const byLine = ranked.map((line) => [
    byteSize(line.bytes),
    share(line.bytes),
    python(line, "arguments, or no source"),
  ]);
  const byBuffer = live.map((each) => [
    byteSize(each.bytes),
    hlo(each, each.index.length ? `{${each.index}}` : ""),
    shapeOf(each),
    each.kind,
    sourceOf(each),
  ]);
  return [
    html("h2", { role: "status" }, `${byteSize(bytes)} live ${when}, `, hlo(at)),
    ...table("By line of Python", ["Size", "Share", "Line"], 1, byLine),
    ...table(`By buffer (${buffers})`, ["Size", "Instruction", "Shape", "Kind", "Source"], 1, byBuffer),
  ];
}

function costOf(cost: CostReport): HTMLElement[] {
  const work = (each: CostReport["lines" | "instructions"][number]) => [
    rounded(each.flops),
    byteSize(each.bytesAccessed),
  ];
  const collectives = cost.collectives.map((each) => [
    byteSize(each.totalBytes),
    `${each.groupSize ?? "?"}`,
    hlo(each),
    each.axes?.join(", ") ?? "",
    sourceOf(each),
  ]);
  const byLine = cost.lines.map((line) => [...work(line), python(line, "no source")]);
  const byInstruction = cost.instructions.map((each) => [...work(each), hlo(each), sourceOf(each)]);
  const unknown = cost.unknown.map((each) => [hlo(each), each.reason]);
  const total = `${rounded(cost.flops)} FLOPs, ${byteSize(cost.bytesAccessed)} accessed`;
  return [
    html("h1", {}, cost.isComplete ? total : `At least ${total}`),
    html("p", { class: "notes" }, cost.notes.join(" "), collectives.length ? "" : " There are no collectives."),
    ...table("Collectives", ["In all", "Group", "Instruction", "Axes", "Source"], 2, collectives),
    ...table("Work by line of Python", ["FLOPs", "Accessed", "Line"], 2, byLine),
    ...table("Work by instruction", ["FLOPs", "Accessed", "Instruction", "Source"], 2, byInstruction),
    ...table("Unknown", ["Where", "Why"], 0, unknown),
  ];
}

/** The first few columns are `figures`. */
function table(title: string, heading: string[], figures: number, rows: Cell[][]): HTMLElement[] {
  const row = (tag: "th" | "td", cells: Cell[]) =>
    html("tr", {}, ...cells.map((cell, n) => html(tag, { class: n < figures ? "figure" : "" }, cell)));
  const body = html("tbody", {}, ...rows.slice(0, FIRST_ROWS).map((cells) => row("td", cells)));
  const more = button(`Show the first ${rows.length}`, "Show more rows", () => {
    body.append(...rows.slice(FIRST_ROWS).map((cells) => row("td", cells)));
    body.children[FIRST_ROWS].querySelector("button")?.focus();
    more.remove();
  });
  const parts = [html("h3", {}, title), html("table", {}, html("thead", {}, row("th", heading)), body)];
  return rows.length > FIRST_ROWS ? [...parts, more] : rows.length ? parts : [];
}

function hlo({ name, line, column }: Located, suffix = ""): HTMLElement {
  const label = name ? `%${name}${suffix}` : `line ${line}`;
  return button(label, `Go to line ${line} of the HLO`, () => send({ kind: "hlo", line, column }), "link");
}

function python({ file, line, function: name }: Omit<LineBytes, "bytes">, otherwise = ""): Cell {
  if (!file) return otherwise;
  const label = `${file.split(/[/\\]/).at(-1)}:${line}${name ? ` in ${name}` : ""}`;
  return button(label, `Go to ${file}:${line}`, () => send({ kind: "python", file, line: line ?? 1 }), "link");
}

function sourceOf({ source }: Located): Cell {
  const frame = source?.stack.find(({ file }) => !IN_LIBRARY.test(file ?? "")) ?? source?.stack[0];
  return frame ? python({ ...frame, function: null }) : (source?.opName ?? "");
}

function shapeOf({ shape }: Buffer): HTMLElement {
  return html("code", { title: shape ?? "" }, shape?.replace(/\{[^}]*\}/g, "") ?? "?");
}
