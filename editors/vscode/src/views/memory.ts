// Memory over time and the costs of a module, and the bytes at the ends of the Python lines that hold its peak.
import * as vscode from "vscode";
import { byteSize } from "../../webviews/amounts";
import type { FromMemory, ToMemory } from "../../webviews/messages";
import type { CostReport, Moment, Timeline } from "../../webviews/reports";
import { type Cursor, columnFor, reveal } from "../editors";
import type { Server } from "../server";
import { plain } from "../text";
import { Panel, subjectOf } from "./panel";

const TOP = 100;
const TYPING_RESTS_MS = 600;

export function memoryView(context: vscode.ExtensionContext, server: Server): vscode.Disposable[] {
  const panel = new Panel<ToMemory, FromMemory>(context, "memory", receive, () => markLines([]));
  const mark = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("editorCodeLens.foreground"), margin: "0 0 0 2em", fontStyle: "italic" },
  });
  let subject: Cursor;
  let space = 0;
  let marked: { uri: string; line: number; bytes: number }[] = [];
  let latestMoment: number | undefined;

  const liveAt = (moment: number) => server.request<Moment>("hlo.memory.at", { ...subject, moment, space, top: TOP });

  async function filesOf(files: string[]): Promise<(string | null)[]> {
    return (await server.request<string[]>("hlo.sourceFiles", { uri: subject.uri, files })).result ?? [];
  }

  function count(delay = 0): void {
    panel.soon(delay, async (token) => {
      const timeline = await server.request<Timeline>("hlo.memory.overTime", { ...subject, space }, token);
      const live = timeline.result && (await liveAt(timeline.result.peak.moment)).result;
      const cost = await server.request<CostReport>("hlo.cost", { ...subject, top: TOP }, token);
      const lines = live?.lines.filter((each) => each.file && each.line) ?? [];
      const uris = await filesOf(lines.map((each) => each.file ?? ""));
      if (token.isCancellationRequested || !panel.isOpen) return;
      panel.send({ kind: "report", timeline, live, cost });
      markLines(lines.flatMap(({ line, bytes }, n) => (uris[n] && line ? [{ uri: uris[n], line, bytes }] : [])));
    });
  }

  function markLines(lines = marked): void {
    marked = lines;
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const totals = new Map<number, number>();
      for (const { uri, line, bytes } of marked) {
        const isHere = vscode.Uri.parse(uri).toString() === document.uri.toString() && line <= document.lineCount;
        if (isHere) totals.set(line, (totals.get(line) ?? 0) + bytes);
      }
      const marks = [...totals].map(([line, bytes]) => ({
        range: document.lineAt(line - 1).range,
        renderOptions: { after: { contentText: `${byteSize(bytes)} at the peak` } },
      }));
      editor.setDecorations(mark, marks);
    }
  }

  async function receive(message: FromMemory): Promise<void> {
    switch (message.kind) {
      case "ready":
        return count();
      case "space":
        space = message.space;
        return count();
      case "moment": {
        latestMoment = message.moment;
        const { result: live } = await liveAt(message.moment);
        return live && live.moment === latestMoment ? panel.send({ kind: "live", live }) : undefined;
      }
      case "hlo":
        return go(subject.uri, message.line, message.column);
      case "python": {
        const [uri] = await filesOf([message.file]);
        if (uri) return go(uri, message.line, 1);
        void vscode.window.showInformationMessage(
          plain(`${message.file} is not on this machine or in this workspace.`),
        );
      }
    }
  }

  function go(uri: string, line: number, column: number): Promise<void> {
    const start = { line: Math.max(line, 1) - 1, character: column - 1 };
    return reveal(uri, { start }, { viewColumn: columnFor(uri, panel.column), preview: false });
  }

  return [
    panel,
    mark,
    vscode.commands.registerCommand("hlo.showMemory", (argument) => {
      const cursor = subjectOf(argument);
      if (!cursor) return;
      [subject, space] = [cursor, 0];
      panel.open("HLO Memory and Cost");
      count();
    }),
    vscode.window.onDidChangeVisibleTextEditors(() => markLines()),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (panel.isOpen && document.uri.toString() === subject.uri) count(TYPING_RESTS_MS);
    }),
  ];
}
