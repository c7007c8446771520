// What the extension and its two webviews send each other. The reports in it are the server's.
import type { Position } from "vscode-languageclient";
import type { CostReport, ExplainReport, GraphReport, MemoryReport, Moment, Timeline } from "./reports";

interface Answer<T> {
  result?: T;
  failure?: string;
}

export interface ToGraph {
  graph?: GraphReport;
  failure?: string;
  depth: number;
}
export type FromGraph =
  | { kind: "ready" }
  | { kind: "depth"; depth: number }
  | { kind: "expand"; id: string }
  | { kind: "save"; svg: string; name: string }
  | { kind: "reveal" | "centre"; position: Position };

export interface Overview {
  title: string;
  /** A later run has given no answer. */
  isOld?: boolean;
  gain?: string;
  /** A run has several modules to choose from. `module` is the name of the one that is shown. */
  modules: { name: string; label: string }[];
  module?: string;
  explained?: ExplainReport;
  timeline: Answer<Timeline>;
  live?: Moment;
  memory?: MemoryReport;
  cost: Answer<CostReport>;
}
export type ToMemory = { kind: "counting" } | ({ kind: "report" } & Overview) | { kind: "live"; live: Moment };
export type FromMemory =
  | { kind: "ready" }
  | { kind: "space"; space: number }
  | { kind: "moment"; moment: number }
  | { kind: "module"; name: string }
  | { kind: "hlo"; path: string; line: number; column: number }
  | { kind: "python"; file: string; line: number };
