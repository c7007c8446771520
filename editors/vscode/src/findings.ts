// Repeats a module's findings on their lines of Python, and tells what `hlo-lsp explain` says of it.
import * as vscode from "vscode";
import type { ExplainReport } from "../webviews/reports";
import { cursorCommand } from "./editors";
import type { Server } from "./server";
import { plain } from "./text";

const END_OF_LINE = 10_000;

/** Follows the server's diagnostics of one module. Only a finding has related information in another file. */
export class FindingsInPython {
  private readonly marks = vscode.languages.createDiagnosticCollection("hlo-findings");
  private module?: vscode.Uri;
  private readonly listeners = vscode.Disposable.from(
    vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      if (uris.some((uri) => uri.toString() === this.module?.toString())) this.follow(this.module);
    }),
    // The module was compiled from the text as it was.
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length && this.marks.has(document.uri)) this.marks.delete(document.uri);
    }),
  );

  follow(module: vscode.Uri | undefined): void {
    this.module = module;
    this.marks.clear();
    if (module) this.marks.set(vscode.languages.getDiagnostics(module).flatMap((each) => inPython(module, each)));
  }

  dispose(): void {
    this.listeners.dispose();
    this.marks.dispose();
  }
}

function inPython(module: vscode.Uri, finding: vscode.Diagnostic): [vscode.Uri, vscode.Diagnostic[]][] {
  const [first, ...causes] = finding.relatedInformation ?? [];
  if (finding.source !== "hlo-lsp" || !first || first.location.uri.toString() === module.toString()) return [];
  const { line } = first.location.range.start;
  const mark = new vscode.Diagnostic(new vscode.Range(line, 0, line, END_OF_LINE), finding.message, finding.severity);
  const instruction = { location: new vscode.Location(module, finding.range), message: "The instruction" };
  Object.assign(mark, { source: finding.source, code: finding.code, relatedInformation: [instruction, ...causes] });
  return [[first.location.uri, [mark]]];
}

export function summarize(report: ExplainReport): void {
  const totals = report.topics.flatMap((topic) => topic.sentences.slice(0, 1));
  const lack = report.valid && !report.findings.length && "There are no findings.";
  const summary = [...report.conclusions, report.verdict, ...totals, lack].filter(Boolean).join(" ");
  void vscode.window.showInformationMessage(plain(summary));
}

export function explaining(server: Server, findings: FindingsInPython): vscode.Disposable {
  return cursorCommand("hlo.explainModule", async (cursor) => {
    const report = await server.ask<ExplainReport>("hlo.explain", cursor);
    if (!report) return;
    findings.follow(vscode.Uri.parse(cursor.uri));
    summarize(report);
    if (report.findings.length) await vscode.commands.executeCommand("workbench.actions.view.problems");
  });
}
