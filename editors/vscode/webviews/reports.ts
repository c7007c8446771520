// Written by `python -m tests.reference` from the dataclasses in hlo_lsp/reports/. Edit those, not this.
import type { Range } from "vscode-languageclient";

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

export interface Link {
  name: string;
  range: Range;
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

export interface Problem {
  severity: "error" | "warning" | "information" | "hint";
  message: string;
}

export interface Body {
  name: string;
  range: Range;
  attribute: string;
}

export interface GraphEdge {
  from: string;
  to: string;
  label: string;
  isControl: boolean;
}

export interface MemoryTotals {
  path: string;
  module: string | null;
  neededBytes: number | null;
  deviceBytes: number | null;
  fits: boolean | null;
  fit: string;
  peakBytes: number | null;
  at: InstructionRow | null;
  moment: number | null;
  argumentBytes: number | null;
  outputBytes: number | null;
  aliasedBytes: number | null;
  constantBytes: number | null;
  allocatedBytes: number | null;
  possiblyStored: ValueRow | null;
  spaces: SpaceRow[];
  isScheduled: boolean;
  isComplete: boolean;
  isPerDevice: boolean;
  notes: string[];
}

export interface InstructionRow {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: SourceRow | null;
}

export interface SourceRow {
  opName: string;
  stack: Frame[];
  frame: Frame | null;
  scope: string | null;
}

export interface Frame {
  file: string;
  line: number;
  function: string;
}

export interface ValueRow {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: SourceRow | null;
  opcode: string | null;
  shape: string | null;
  bytes: number | null;
  paddingBytes: number | null;
}

export interface SpaceRow {
  space: number;
  peakBytes: number;
  at: InstructionRow;
}

export interface Curve {
  space: number;
  moments: number;
  peak: Point;
  points: Point[];
}

export interface Point {
  moment: number;
  bytes: number;
  name: string;
  line: number;
}

export interface Moment {
  space: number;
  moment: number;
  at: InstructionRow;
  bytes: number;
  buffers: number;
  live: BufferRow[];
  lines: LineBytes[];
}

export interface BufferRow {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: SourceRow | null;
  opcode: string | null;
  shape: string | null;
  bytes: number;
  paddingBytes: number;
  index: number[];
  kind: "argument" | "output" | "temporary";
  lastUse: InstructionRow | null;
  operandOf: string | null;
  purpose: string | null;
}

export interface LineBytes {
  file: string | null;
  line: number | null;
  function: string | null;
  bytes: number;
}

export interface MemoryReport {
  path: string;
  module: string | null;
  neededBytes: number | null;
  deviceBytes: number | null;
  fits: boolean | null;
  fit: string;
  peakBytes: number | null;
  at: InstructionRow | null;
  moment: number | null;
  argumentBytes: number | null;
  outputBytes: number | null;
  aliasedBytes: number | null;
  constantBytes: number | null;
  allocatedBytes: number | null;
  possiblyStored: ValueRow | null;
  spaces: SpaceRow[];
  isScheduled: boolean;
  isComplete: boolean;
  isPerDevice: boolean;
  notes: string[];
  by: "line" | "scope" | "phase" | "opcode" | "type" | null;
  maxPeakBytes: number | null;
  listedBytes: number | null;
  kinds: MemoryGroup[];
  live: BufferRow[];
  lines: LineBytes[];
  groups: MemoryGroup[];
  scopeTree: ScopeNode | null;
  findings: Finding[];
  outlook: string;
  couldDonate: ArgumentRow[];
  padded: PaddedBufferRow[];
  unknown: GapRow[];
}

export interface MemoryGroup {
  key: string | null;
  bytes: number;
}

export interface ScopeNode {
  name: string;
  amount: number;
  own: number;
  at: InstructionRow | null;
  inner: ScopeNode[];
}

export interface Finding {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: SourceRow | null;
  code: string;
  message: string;
  remedy: string;
  savesBytes: number | null;
  share: number | null;
  cause: SourceRow | null;
}

export interface ArgumentRow {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: SourceRow | null;
  opcode: string | null;
  shape: string | null;
  bytes: number | null;
  paddingBytes: number | null;
  parameter: number;
  index: number[];
}

export interface PaddedBufferRow {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: SourceRow | null;
  opcode: string | null;
  shape: string | null;
  bytes: number;
  paddingBytes: number;
  index: number[];
  kind: "argument" | "output" | "temporary";
  lastUse: InstructionRow | null;
  operandOf: string | null;
  purpose: string | null;
  dimension: number;
  dimensionSize: number;
  paddedSize: number;
  betterShape: string | null;
  betterBytes: number | null;
  advice: string;
}

export interface GapRow {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  reason: string;
}

export interface CostReport {
  by: "line" | "scope" | "phase" | "opcode" | "type" | null;
  flops: number;
  transcendentals: number;
  bytesAccessed: number;
  lacksFlops: boolean;
  lacksBytes: boolean;
  seconds: number | null;
  flopsRate: Rate | null;
  bytesRate: Rate | null;
  collectiveBytes: number;
  isComplete: boolean;
  path: string;
  module: string | null;
  isPerDevice: boolean;
  loopsOnce: boolean;
  profile: ProfileSummary | null;
  doubts: string[];
  notes: string[];
  instructions: InstructionCost[];
  collectives: CollectiveCost[];
  lines: LineCost[];
  groups: CostGroup[];
  scopeTree: ScopeNode | null;
  unknown: Uncounted[];
}

export interface Rate {
  perSecond: number;
  shareOfLimit: number | null;
  isComplete: boolean;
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

export interface Limits {
  flopsPerSecond: number | null;
  bytesPerSecond: number | null;
}

export interface Unmatched {
  name: string;
  seconds: number;
}

export interface InstructionCost {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  name: string | null;
  computation: string | null;
  source: SourceRow | null;
  opcode: string | null;
  shape: string | null;
  bytes: number | null;
  paddingBytes: number | null;
  runs: number | null;
  operation: string;
  flops: number | null;
  transcendentals: number | null;
  bytesAccessed: number | null;
  lacksFlops: boolean;
  lacksBytes: boolean;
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
  source: SourceRow | null;
  opcode: string | null;
  shape: string | null;
  bytes: number | null;
  paddingBytes: number | null;
  runs: number | null;
  operation: string;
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
  lacksFlops: boolean;
  lacksBytes: boolean;
  seconds: number | null;
  flopsRate: Rate | null;
  bytesRate: Rate | null;
  collectiveBytes: number;
  isComplete: boolean;
}

export interface CostGroup {
  key: string | null;
  flops: number;
  transcendentals: number;
  bytesAccessed: number;
  lacksFlops: boolean;
  lacksBytes: boolean;
  seconds: number | null;
  flopsRate: Rate | null;
  bytesRate: Rate | null;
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
  source: SourceRow | null;
  opcode: string | null;
  shape: string | null;
  bytes: number | null;
  paddingBytes: number | null;
  reason: string;
}

export interface ExplainReport {
  path: string;
  conclusions: string[];
  findings: Finding[];
  compilations: CompiledFunction[];
  module: string | null;
  otherModules: string[];
  valid: boolean | null;
  verdict: string | null;
  remarks: string[];
  errors: Diagnostic[];
  origins: string[];
  culprits: SourceRow[];
  neededBytes: number | null;
  deviceBytes: number | null;
  fits: boolean | null;
  fit: string;
  outlook: string;
  peakBytes: number | null;
  flops: number | null;
  bytesAccessed: number | null;
  isComplete: boolean;
  seconds: number | null;
  topics: Topic[];
  unexamined: string[];
  notes: string[];
  nextSteps: NextStep[];
}

export interface CompiledFunction {
  name: string;
  count: number;
  source: SourceRow | null;
  seconds: number | null;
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

export interface Remark {
  path: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  message: string;
}

export interface Topic {
  title: string;
  sentences: string[];
}

export interface NextStep {
  command: string;
  purpose: string;
}

export type Timeline = MemoryTotals & Curve;
