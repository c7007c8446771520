// The failure of a compilation, as marks for the lines of Python at fault.
import type { ExplainReport, Finding } from "../webviews/reports";

export type Mark = Pick<Finding, "code" | "message" | "remedy" | "source" | "cause" | "path" | "line" | "column"> & {
  severity?: string;
};

export function refusalsIn(report: Pick<ExplainReport, "path" | "conclusions" | "errors" | "culprits">): Mark[] {
  const [error] = report.errors;
  const { path, line, column } = error ?? { path: report.path, line: 1, column: 1 };
  // Of several errors, the report does not say which belongs to which line.
  const summary = { code: "xla-refusal", message: report.conclusions.join(" ") || "The module has errors." };
  const { code, message } = report.errors.length === 1 ? error : summary;
  const mark = { code, message, severity: "error", remedy: "", cause: null, path, line, column };
  return report.culprits.map((source) => ({ ...mark, source }));
}
