// The page of memory and cost.
import { byteSize, duration, percent, rounded } from "./amounts";
import { button, choice, connect, html } from "./dom";
import { icicleOf } from "./icicle";
import type { FromMemory, Overview, ToMemory } from "./messages";
import { plotOf } from "./plot";
import type {
  BufferRow,
  CostReport,
  Finding,
  InstructionRow,
  LineBytes,
  MemoryReport,
  Moment,
  Rate,
  ScopeNode,
  Timeline,
} from "./reports";
import { messageAtItsLine } from "./sources";

const FIRST_ROWS = 8;
const MOST_WITHOUT_SCOPE = 0.99;

type Cell = string | HTMLElement;
type CostRow = CostReport["lines" | "groups" | "instructions"][number];

const memorySection = html("section", {}, html("p", { role: "status" }, "Counting…"));
const liveSection = html("div");
const costSection = html("section");
const header = html("header");
document.body.append(header, memorySection, costSection);

const send = connect<ToMemory, FromMemory>(receive);
let peakMoment: number | undefined;
let atPeak: MemoryReport | undefined;

function receive(message: ToMemory): void {
  if (message.kind !== "live") document.body.setAttribute("aria-busy", String(message.kind === "counting"));
  if (message.kind === "counting") return;
  if (message.kind === "report") {
    const { timeline, cost } = message;
    header.replaceChildren(...headerOf(message));
    peakMoment = timeline.result?.peak.moment;
    atPeak = message.memory;
    memorySection.replaceChildren(
      ...(timeline.result ? memoryOf(timeline.result) : lacking("Memory", timeline.failure)),
    );
    costSection.replaceChildren(...(cost.result ? costOf(cost.result) : lacking("Cost", cost.failure)));
    // Whoever has chosen a profile is after the time.
    const first = cost.result?.profile ? costSection : memorySection;
    if (document.querySelector("section") !== first) header.after(first);
  }
  if (message.live) liveSection.replaceChildren(...liveOf(message.live));
}

function headerOf({ title, isOld, gain, modules, module, explained }: Overview): HTMLElement[] {
  const paragraph = (kind: string, text: string | false | undefined) =>
    text ? [html("p", { class: kind }, text)] : [];
  const chosen = Math.max(
    0,
    modules.findIndex(({ name }) => name === module),
  );
  const options = modules.map(({ label }, n): [number, string] => [n, label]);
  const chooser =
    modules.length > 1 && choice(" · Module", options, chosen, (n) => send({ kind: "module", name: modules[n].name }));
  return [
    ...paragraph("old", isOld && "This is from an earlier run. The terminal says how the latest one ended."),
    html("p", { class: "notes" }, title, chooser),
    ...paragraph("verdict", explained?.fit),
    ...paragraph("gain", gain),
    ...paragraph("", explained?.conclusions.join(" ")),
    ...paragraph("", explained?.outlook),
    ...(explained?.findings ?? []).map(findingOf),
  ];
}

function findingOf(finding: Finding): HTMLElement {
  const cause = finding.cause?.frame;
  const parts = [
    sourceOf(finding),
    html("strong", {}, finding.code),
    cause && python({ ...cause, function: null }),
    hlo(finding),
  ].filter(Boolean);
  return html(
    "div",
    { class: "finding" },
    ...parts.flatMap((part, n) => [n > 0 && " · ", part]),
    html("p", {}, messageAtItsLine(finding)),
    html("p", {}, `Remedy: ${finding.remedy}`),
  );
}

function scopeChart(tree: ScopeNode | null | undefined, written: (amount: number) => string): HTMLElement[] {
  const open = ({ source, path, line, column }: InstructionRow) => {
    const frame = source?.frame;
    send(frame ? { kind: "python", file: frame.file, line: frame.line } : { kind: "hlo", path, line, column });
  };
  return tree && tree.own < MOST_WITHOUT_SCOPE * tree.amount
    ? [html("h3", {}, "Layers"), icicleOf(tree, written, open)]
    : [];
}

/** The view has a list of modules in place of the command line's flag. */
function joined(notes: string[]): string {
  return notes.map((note) => note.replace(/; --module .*/, ".")).join(" ");
}

function lacking(title: string, failure = "There was no answer."): HTMLElement[] {
  return [html("h1", {}, `${title} is unknown`), html("p", {}, failure)];
}

function memoryOf(timeline: Timeline): HTMLElement[] {
  const { module, peak, spaces, space, isScheduled, isComplete } = timeline;
  const size = isScheduled
    ? `${byteSize(peak.bytes)}${isComplete ? "" : " or more"}`
    : `an estimated ${byteSize(peak.bytes)}`;
  const options = [0, ...spaces.map((each) => each.space)].map((n): [number, string] => [n, n ? `S(${n})` : "default"]);
  return [
    html("h1", {}, `The live arrays of ${module ?? "this module"} peak at ${size}`),
    html("p", { class: "notes" }, joined(timeline.notes)),
    ...(spaces.length
      ? [choice("Memory space", options, space, (chosen) => send({ kind: "space", space: chosen }))]
      : []),
    plotOf(timeline, (moment) => send({ kind: "moment", moment })),
    liveSection,
  ];
}

function liveOf({ moment, at, bytes, live, lines }: Moment): HTMLElement[] {
  const share = (part: number) => html("meter", { max: bytes, value: part });
  const when = moment === peakMoment ? "at the peak" : `at moment ${moment}`;
  const ranked = [...lines].sort((a, b) => b.bytes - a.bytes);
  const byLine = ranked.map((line) => [
    byteSize(line.bytes),
    share(line.bytes),
    python(line, "arguments, or no source"),
  ]);
  const report = moment === peakMoment ? atPeak : undefined;
  const scopes = ifNamed(report?.groups ?? []);
  const byScope = scopes.map((scope) => [byteSize(scope.bytes), share(scope.bytes), scope.key ?? "no scope"]);
  // A tuple's own buffer is a few bytes of pointers.
  const arrays = live.filter((each) => !each.shape?.startsWith("("));
  const byBuffer = arrays.map((each) => [
    byteSize(each.bytes),
    hlo(each, each.index.length ? `{${each.index}}` : ""),
    shapeOf(each),
    each.kind,
    sourceOf(each),
  ]);
  return [
    html("h2", { role: "status" }, `${byteSize(bytes)} live ${when}, `, hlo(at)),
    ...scopeChart(report?.scopeTree, byteSize),
    ...table("By line of Python", ["Size", "Share", "Line"], 2, byLine),
    ...table("By scope", ["Size", "Share", "Scope"], 2, byScope),
    ...table("Largest buffers", ["Size", "Instruction", "Shape", "Kind", "Source"], 1, byBuffer),
  ];
}

function costOf(cost: CostReport): HTMLElement[] {
  const { profile, seconds } = cost;
  const [topic, heading] = profile
    ? ["Time", ["Time", "Share", "FLOPs/s", "Bytes/s"]]
    : ["Work", ["FLOPs", "Accessed"]];
  const figures = (each: CostRow) =>
    profile ? timeOf(each, seconds) : [rounded(each.flops), byteSize(each.bytesAccessed)];
  const ranking = (key: string, names: string[], rows: Cell[][]) =>
    table(`${topic} by ${key}`, [...heading, ...names], heading.length, rows);
  const listed = <Row extends CostRow>(rows: Row[]) => rows.filter((row) => row.seconds !== 0);
  const collectives = cost.collectives.map((each) => [
    byteSize(each.totalBytes),
    `${each.groupSize ?? "?"}`,
    hlo(each),
    each.axes?.join(", ") ?? "",
    sourceOf(each),
  ]);
  const byLine = listed(cost.lines).map((line) => [...figures(line), python(line, "no source")]);
  const byScope = ifNamed(listed(cost.groups)).map((scope) => [...figures(scope), scope.key ?? "no scope"]);
  const byInstruction = listed(cost.instructions).map((each) => [...figures(each), hlo(each), sourceOf(each)]);
  const unknown = cost.unknown.map((each) => [hlo(each), each.reason]);
  const total = `${rounded(cost.flops)} FLOPs, ${byteSize(cost.bytesAccessed)} accessed`;
  const runs = profile?.runs ? ` in ${profile.runs} ${profile.runs === 1 ? "run" : "runs"}` : "";
  const devices = profile && profile.devices > 1 ? ` on ${profile.devices} devices` : "";
  const time = `${cost.module ?? "This module"} took ${duration(seconds)}${runs}${devices}`;
  return [
    html("h1", {}, profile ? time : cost.isComplete ? total : `At least ${total}`),
    html("p", { class: "notes" }, joined(cost.notes), collectives.length ? "" : " There are no collectives."),
    ...scopeChart(cost.scopeTree, profile ? duration : rounded),
    ...ranking("line of Python", ["Line"], byLine),
    ...ranking("scope", ["Scope"], byScope),
    ...ranking("instruction", ["Instruction", "Source"], byInstruction),
    ...table("Collectives", ["In all", "Group", "Instruction", "Axes", "Source"], 2, collectives),
    ...table("Unknown", ["Where", "Why"], 0, unknown),
  ];
}

function timeOf({ seconds, flopsRate, bytesRate }: CostRow, whole: number | null): string[] {
  const cell = (rate: Rate | null, written: (amount: number) => string) => {
    if (!rate?.perSecond) return seconds && !rate ? "?" : "-";
    const part = rate.shareOfLimit === null ? "" : ` (${percent(rate.shareOfLimit)})`;
    return `${written(rate.perSecond)}${rate.isComplete ? "" : "+"}${part}`;
  };
  const share = seconds && whole ? percent(seconds / whole) : "-";
  return [duration(seconds), share, cell(flopsRate, rounded), cell(bytesRate, byteSize)];
}

/** A module without any scope needs no table of them. */
function ifNamed<Group extends { key: string | null }>(groups: Group[]): Group[] {
  return groups.some((group) => group.key) ? groups : [];
}

/** The first few columns are `figures`. The rest share one cell, and go on in a second line where the pane is narrow. */
function table(title: string, heading: string[], figures: number, rows: Cell[][]): HTMLElement[] {
  const row = (tag: "th" | "td", cells: Cell[]) => {
    const words = cells.slice(figures).flatMap((cell) => (cell ? [html("span", {}, cell), " "] : []));
    const numbers = cells.slice(0, figures).map((cell) => html(tag, { class: "figure" }, cell));
    return html("tr", {}, ...numbers, html(tag, { class: "words" }, ...words));
  };
  const body = html("tbody", {}, ...rows.slice(0, FIRST_ROWS).map((cells) => row("td", cells)));
  const more = button(`Show ${rows.length - FIRST_ROWS} more`, "Show more rows", () => {
    body.append(...rows.slice(FIRST_ROWS).map((cells) => row("td", cells)));
    body.children[FIRST_ROWS].querySelector("button")?.focus();
    more.remove();
  });
  const parts = [html("h3", {}, title), html("table", {}, html("thead", {}, row("th", heading)), body)];
  return rows.length > FIRST_ROWS ? [...parts, more] : rows.length ? parts : [];
}

function hlo({ name, path, line, column }: InstructionRow, suffix = ""): HTMLElement {
  const label = name ? `%${name}${suffix}` : `HLO line ${line}`;
  return button(label, `Go to line ${line} of the HLO`, () => send({ kind: "hlo", path, line, column }), "link");
}

function python({ file, line, function: name }: Omit<LineBytes, "bytes">, otherwise = ""): Cell {
  if (!file) return otherwise;
  const label = `${file.split(/[/\\]/).at(-1)}:${line}${name ? ` in ${name}` : ""}`;
  return button(label, `Go to ${file}:${line}`, () => send({ kind: "python", file, line: line ?? 1 }), "link");
}

function sourceOf({ source }: InstructionRow): Cell {
  const frame = source?.frame;
  return frame ? python({ ...frame, function: null }) : (source?.opName ?? "");
}

function shapeOf({ shape }: BufferRow): HTMLElement {
  return html("code", { title: shape ?? "" }, shape?.replace(/\{[^}]*\}/g, "") ?? "?");
}
