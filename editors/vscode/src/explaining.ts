// Tells what `hlo-lsp explain` says of a module.
import * as vscode from "vscode";
import type { ExplainReport } from "../webviews/reports";
import { cursorCommand } from "./editors";
import type { Marks } from "./marks";
import type { Server } from "./server";
import { plain } from "./text";

export function summarize(report: ExplainReport): void {
  const totals = report.topics.flatMap((topic) => topic.sentences.slice(0, 1));
  const lack = report.valid && !report.findings.length && "There are no findings.";
  const summary = [...report.conclusions, report.fit || report.verdict, ...report.origins, ...totals, lack]
    .filter(Boolean)
    .join(" ");
  void vscode.window.showInformationMessage(plain(summary));
}

export function explaining(server: Server, marks: Marks): vscode.Disposable {
  return cursorCommand("hlo.explainModule", async (cursor) => {
    const report = await server.ask<ExplainReport>("hlo.explain", cursor);
    if (!report) return;
    await marks.show(cursor.uri, report.findings);
    summarize(report);
    if (report.findings.length) await vscode.commands.executeCommand("workbench.actions.view.problems");
  });
}
