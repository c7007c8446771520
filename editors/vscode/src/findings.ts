// Marks what `hlo-lsp explain` finds, on the instruction and on its line of Python, until either file is edited.
import * as vscode from "vscode";
import type { ExplainReport, Finding, Source } from "../webviews/reports";
import { frameOf } from "../webviews/sources";
import { cursorOf, editorCommand } from "./editors";
import type { Server } from "./server";
import { plain } from "./text";

const END_OF_LINE = 10_000;

export function findings(server: Server): vscode.Disposable[] {
  const marks = vscode.languages.createDiagnosticCollection("hlo-findings");
  let explained: vscode.TextDocument | undefined;

  async function explain(editor: vscode.TextEditor): Promise<void> {
    const { document } = editor;
    const { version } = document;
    const report = await server.ask<ExplainReport>("hlo.explain", cursorOf(editor));
    if (!report) return;
    const marked = await Promise.all(report.findings.map((finding) => marksOf(document, finding)));
    if (document.isClosed || document.version !== version) return;
    explained = document;
    marks.clear();
    marks.set(marked.flat());
    const totals = report.topics.flatMap((topic) => topic.sentences.slice(0, 1));
    const lack = report.valid && !report.findings.length && "There are no findings.";
    const summary = [...report.conclusions, report.verdict, ...totals, lack].filter(Boolean).join(" ");
    void vscode.window.showInformationMessage(plain(summary));
    if (report.findings.length) await vscode.commands.executeCommand("workbench.actions.view.problems");
  }

  async function marksOf(
    document: vscode.TextDocument,
    finding: Finding,
  ): Promise<[vscode.Uri, vscode.Diagnostic[]][]> {
    const { line, column, endLine, endColumn } = finding;
    const inHlo = new vscode.Location(document.uri, new vscode.Range(line - 1, column - 1, endLine - 1, endColumn - 1));
    const [inPython, cause] = await Promise.all([finding.source, finding.cause].map((each) => lineOf(document, each)));
    const places: [vscode.Location | undefined, string][] = [
      [inHlo, "The instruction"],
      [inPython, "Its line of Python"],
      [cause, "The line that asks for it"],
    ];
    return [inHlo, ...(inPython ? [inPython] : [])].map((here) => {
      const text = `${finding.message}\n${finding.remedy}`;
      const mark = new vscode.Diagnostic(here.range, text, vscode.DiagnosticSeverity.Warning);
      mark.source = "hlo-lsp explain";
      mark.code = finding.code;
      mark.relatedInformation = places.flatMap(([location, message]) =>
        location && location !== here ? [{ location, message }] : [],
      );
      return [here.uri, [mark]];
    });
  }

  async function lineOf(document: vscode.TextDocument, source: Source | null): Promise<vscode.Location | undefined> {
    const frame = frameOf(source);
    if (!frame?.line) return undefined;
    const argument = { uri: document.uri.toString(), files: [frame.file] };
    const [uri] = (await server.request<(string | null)[]>("hlo.sourceFiles", argument)).result ?? [];
    const range = new vscode.Range(frame.line - 1, 0, frame.line - 1, END_OF_LINE);
    return uri ? new vscode.Location(vscode.Uri.parse(uri).with({ fragment: "" }), range) : undefined;
  }

  const drop = (document: vscode.TextDocument) => (document === explained ? marks.clear() : marks.delete(document.uri));
  return [
    marks,
    editorCommand("hlo.explainModule", explain),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => contentChanges.length && drop(document)),
    vscode.workspace.onDidCloseTextDocument((document) => document === explained && marks.clear()),
  ];
}
