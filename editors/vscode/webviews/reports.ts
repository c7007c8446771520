// Written by `python -m tests.reference` from the dataclasses in hlo_lsp/reports/. Edit those, not this.
import type { Range } from "vscode-languageclient";

export interface Link {
  name: string;
  range: Range;
}

export interface Problem {
  severity: "error" | "warning" | "information" | "hint";
  message: string;
}

export interface Body {
  name: string;
  range: Range;
  attribute: string;
}

export interface GraphNode {
  id: string;
  name: string;
  operation: string;
  role: "input" | "route" | "call" | "collective" | "compute" | "undefined";
  shape: string;
  source: string;
  problems: Problem[];
  hiddenOperands: number;
  hiddenUsers: number;
  range: Range | null;
  details: string[];
  bodies: Body[];
}

export interface GraphEdge {
  from: string;
  to: string;
  label: string;
  isControl: boolean;
}

export interface GraphReport {
  computation: string;
  callers: Link[];
  callerCount: number;
  centre: string;
  isBody: boolean;
  nodes: GraphNode[];
  edges: GraphEdge[];
  leftOut: number;
  notes: string[];
}

export interface Frame {
  file: string;
  line: number;
  function: string;
}

export interface Source {
  opName: string;
  stack: Frame[];
  scope: string | null;
}

export interface Located {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: Source | null;
}

export interface Space {
  space: number;
  peakBytes: number;
  at: Located;
}

export interface Point {
  moment: number;
  bytes: number;
  name: string;
  line: number;
}

export interface Timeline {
  path: string;
  module: string | null;
  peakBytes: number | null;
  at: Located | null;
  moment: number | null;
  argumentBytes: number | null;
  outputBytes: number | null;
  aliasedBytes: number | null;
  constantBytes: number | null;
  allocatedBytes: number | null;
  spaces: Space[];
  isScheduled: boolean;
  isComplete: boolean;
  isPerDevice: boolean;
  notes: string[];
  space: number;
  moments: number;
  peak: Point;
  points: Point[];
}

export interface Buffer {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: Source | null;
  opcode: string | null;
  shape: string | null;
  bytes: number;
  paddingBytes: number;
  index: number[];
  kind: "argument" | "output" | "temporary";
  lastUse: Located | null;
}

export interface LineBytes {
  file: string | null;
  line: number | null;
  function: string | null;
  bytes: number;
}

export interface Moment {
  space: number;
  moment: number;
  at: Located;
  bytes: number;
  buffers: number;
  live: Buffer[];
  lines: LineBytes[];
}

export interface MemoryGroup {
  key: string | null;
  bytes: number;
}

export interface Argument {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: Source | null;
  opcode: string | null;
  shape: string | null;
  bytes: number | null;
  paddingBytes: number | null;
  parameter: number;
  index: number[];
}

export interface PaddedBuffer {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: Source | null;
  opcode: string | null;
  shape: string | null;
  bytes: number;
  paddingBytes: number;
  index: number[];
  kind: "argument" | "output" | "temporary";
  lastUse: Located | null;
  dimension: number;
  dimensionSize: number;
  paddedSize: number;
  betterShape: string | null;
  betterBytes: number | null;
}

export interface Gap {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  reason: string;
}

export interface MemoryReport {
  path: string;
  module: string | null;
  peakBytes: number | null;
  at: Located | null;
  moment: number | null;
  argumentBytes: number | null;
  outputBytes: number | null;
  aliasedBytes: number | null;
  constantBytes: number | null;
  allocatedBytes: number | null;
  spaces: Space[];
  isScheduled: boolean;
  isComplete: boolean;
  isPerDevice: boolean;
  notes: string[];
  by: "line" | "scope" | "phase" | "opcode" | "type" | null;
  maxPeakBytes: number | null;
  live: Buffer[];
  lines: LineBytes[];
  groups: MemoryGroup[];
  couldDonate: Argument[];
  padded: PaddedBuffer[];
  unknown: Gap[];
}

export interface Rate {
  perSecond: number;
  shareOfLimit: number | null;
  isComplete: boolean;
}

export interface Limits {
  flopsPerSecond: number | null;
  bytesPerSecond: number | null;
}

export interface Unmatched {
  name: string;
  seconds: number;
}

export interface ProfileSummary {
  path: string;
  platform: "CPU" | "GPU" | "TPU";
  devices: number;
  runs: number | null;
  limits: Limits;
  unmatchedSeconds: number;
  unmatched: Unmatched[];
}

export interface InstructionCost {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: Source | null;
  opcode: string | null;
  shape: string | null;
  bytes: number | null;
  paddingBytes: number | null;
  runs: number | null;
  flops: number | null;
  transcendentals: number | null;
  bytesAccessed: number | null;
  seconds: number | null;
  flopsRate: Rate | null;
  bytesRate: Rate | null;
  calls: number | null;
  flopsPerRun: number | null;
  transcendentalsPerRun: number | null;
  bytesAccessedPerRun: number | null;
}

export interface CollectiveCost {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: Source | null;
  opcode: string | null;
  shape: string | null;
  bytes: number | null;
  paddingBytes: number | null;
  runs: number | null;
  groupSize: number | null;
  axes: string[] | null;
  totalBytes: number | null;
}

export interface LineCost {
  file: string | null;
  line: number | null;
  function: string | null;
  flops: number | null;
  transcendentals: number | null;
  bytesAccessed: number | null;
  seconds: number | null;
  flopsRate: Rate | null;
  bytesRate: Rate | null;
  collectiveBytes: number;
  isComplete: boolean;
}

export interface CostGroup {
  key: string | null;
  seconds: number | null;
  flopsRate: Rate | null;
  bytesRate: Rate | null;
  flops: number;
  transcendentals: number;
  bytesAccessed: number;
  collectiveBytes: number;
  isComplete: boolean;
}

export interface Uncounted {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: Source | null;
  opcode: string | null;
  shape: string | null;
  bytes: number | null;
  paddingBytes: number | null;
  reason: string;
}

export interface CostReport {
  by: "line" | "scope" | "phase" | "opcode" | "type" | null;
  seconds: number | null;
  flopsRate: Rate | null;
  bytesRate: Rate | null;
  path: string;
  module: string | null;
  flops: number;
  transcendentals: number;
  bytesAccessed: number;
  collectiveBytes: number;
  isComplete: boolean;
  isPerDevice: boolean;
  loopsOnce: boolean;
  profile: ProfileSummary | null;
  notes: string[];
  instructions: InstructionCost[];
  collectives: CollectiveCost[];
  lines: LineCost[];
  groups: CostGroup[];
  unknown: Uncounted[];
}

export interface Finding {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: Source | null;
  code: string;
  message: string;
  remedy: string;
  share: number | null;
  cause: Source | null;
}

export interface Remark {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  message: string;
}

export interface Diagnostic {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  message: string;
  severity: string;
  code: string;
  related: Remark[];
}

export interface Topic {
  title: string;
  sentences: string[];
}

export interface NextStep {
  command: string;
  purpose: string;
}

export interface ExplainReport {
  path: string;
  conclusions: string[];
  findings: Finding[];
  module: string | null;
  valid: boolean | null;
  verdict: string | null;
  remarks: string[];
  errors: Diagnostic[];
  origins: string[];
  peakBytes: number | null;
  flops: number | null;
  bytesAccessed: number | null;
  isComplete: boolean;
  seconds: number | null;
  topics: Topic[];
  notes: string[];
  nextSteps: NextStep[];
}
