// What the extension and its two webviews send each other. The reports in it are the server's.
import type { Position } from "vscode-languageclient";
import type { CostReport, Finding, GraphReport, MemoryGroup, Moment, Timeline } from "./reports";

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

export type ToMemory =
  | { kind: "counting" }
  | {
      kind: "report";
      file: string;
      findings: Finding[];
      timeline: Answer<Timeline>;
      live?: Moment;
      scopes: MemoryGroup[];
      cost: Answer<CostReport>;
    }
  | { kind: "live"; live: Moment };
export type FromMemory =
  | { kind: "ready" }
  | { kind: "space"; space: number }
  | { kind: "moment"; moment: number }
  | { kind: "hlo"; line: number; column: number }
  | { kind: "python"; file: string; line: number };
