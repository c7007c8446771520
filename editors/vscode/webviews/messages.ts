// What the extension and its two webviews send each other. The data is the server's; see docs/editors.md.

export interface Position {
  line: number;
  character: number;
}
interface Named {
  name: string;
  range: { start: Position };
}
interface Answer<T> {
  result?: T;
  failure?: string;
}

export interface GraphNode {
  id: string;
  name: string;
  operation: string;
  shape: string;
  source: string;
  role: string;
  problems: { severity: string; message: string }[];
  hiddenOperands: number;
  hiddenUsers: number;
  range: { start: Position } | null;
  details: string[];
  bodies: (Named & { attribute: string })[];
}
export interface Graph {
  computation: string;
  callers: Named[];
  centre: string;
  isBody: boolean;
  nodes: GraphNode[];
  edges: { from: string; to: string; label: string; isControl: boolean }[];
  notes: string[];
}
export interface ToGraph {
  graph?: Graph;
  failure?: string;
  depth: number;
}
export type FromGraph =
  | { kind: "ready" }
  | { kind: "depth"; depth: number }
  | { kind: "expand"; id: string }
  | { kind: "save"; svg: string; name: string }
  | { kind: "reveal" | "centre"; position: Position };

export interface Frame {
  file: string | null;
  line: number | null;
  function: string | null;
}
export interface Value {
  name: string | null;
  line: number;
  column: number;
  opcode?: string;
  shape?: string | null;
  source?: { opName: string; stack: Frame[] } | null;
}
export interface Point {
  moment: number;
  bytes: number;
  name: string;
}
export interface Timeline {
  module: string | null;
  space: number;
  spaces: { space: number }[];
  moments: number;
  peak: Point;
  points: Point[];
  isScheduled: boolean;
  isComplete: boolean;
  notes: string[];
}
export interface Live {
  moment: number;
  at: Value;
  bytes: number;
  buffers: number;
  live: (Value & { bytes: number; index: number[]; kind: string })[];
  lines: (Frame & { bytes: number })[];
}
interface Work {
  flops: number | null;
  bytesAccessed: number | null;
}
export interface Cost extends Work {
  isComplete: boolean;
  notes: string[];
  lines: (Frame & Work)[];
  instructions: (Value & Work)[];
  collectives: (Value & { totalBytes: number | null; groupSize: number | null; axes: string[] | null })[];
  unknown: (Value & { reason: string })[];
}
export type ToMemory =
  { kind: "report"; timeline: Answer<Timeline>; live?: Live; cost: Answer<Cost> } | { kind: "live"; live: Live };
export type FromMemory =
  | { kind: "ready" }
  | { kind: "space"; space: number }
  | { kind: "moment"; moment: number }
  | { kind: "hlo"; line: number; column: number }
  | { kind: "python"; file: string; line: number };
