// Memory over time and the costs of a module, and at the ends of its Python lines their bytes at the peak and their time.
import * as vscode from "vscode";
import { byteSize, duration, percent } from "../../webviews/amounts";
import type { FromMemory, ToMemory } from "../../webviews/messages";
import type { CostReport, ExplainReport, MemoryReport, Moment, Timeline } from "../../webviews/reports";
import { type Cursor, columnFor, moved, reveal } from "../editors";
import type { FindingsInPython } from "../findings";
import type { Server } from "../server";
import { locate } from "../sourceMap";
import { Panel, subjectOf } from "./panel";

const TOP = 100;
const TYPING_RESTS_MS = 600;

/** A line of Python with its share. One line may have several, for a lambda or a comprehension in it. */
interface Share {
  file: string | null;
  line: number | null;
  bytes?: number;
  seconds?: number | null;
}

export function memoryView(
  context: vscode.ExtensionContext,
  server: Server,
  inPython: FindingsInPython,
): vscode.Disposable[] {
  const panel = new Panel<ToMemory, FromMemory>(context, "memory", receive, () => {
    markLines([]);
    inPython.follow(undefined);
    watcher?.dispose();
  });
  const mark = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("editorCodeLens.foreground"), margin: "0 0 0 2em", fontStyle: "italic" },
  });
  let subject: Cursor;
  let watcher: vscode.FileSystemWatcher | undefined;
  let space = 0;
  let marked: (Share & { uri: string | null })[] = [];
  let allSeconds = 0;
  let latestMoment: number | undefined;

  const liveAt = (moment: number) => server.request<Moment>("hlo.memory.at", { ...subject, moment, space, top: TOP });

  async function filesOf(files: string[]): Promise<(string | null)[]> {
    return (await server.request<string[]>("hlo.sourceFiles", { uri: subject.uri, files })).result ?? [];
  }

  function count(delay = 0): void {
    panel.soon(delay, async (token) => {
      panel.send({ kind: "counting" });
      const timeline = await server.request<Timeline>("hlo.memory.overTime", { ...subject, space }, token);
      if (timeline.failure && space) {
        space = 0; // An edit has taken it away.
        return count();
      }
      const live = timeline.result && (await liveAt(timeline.result.peak.moment)).result;
      const byScope = { ...subject, top: TOP, by: "scope" };
      const memory = space ? undefined : (await server.request<MemoryReport>("hlo.memory", byScope, token)).result;
      const cost = await server.request<CostReport>("hlo.cost", byScope, token);
      const findings = (await server.request<ExplainReport>("hlo.explain", subject, token)).result?.findings ?? [];
      const timed = cost.result?.lines.filter((each) => each.seconds) ?? [];
      const lines: Share[] = [...(live?.lines ?? []), ...timed].filter((each) => each.file);
      const uris = await filesOf(lines.map((each) => each.file ?? ""));
      if (token.isCancellationRequested || !panel.isOpen) return;
      const file = vscode.workspace.asRelativePath(vscode.Uri.parse(subject.uri));
      panel.send({ kind: "report", file, findings, timeline, live, scopes: memory?.groups ?? [], cost });
      allSeconds = cost.result?.seconds ?? 0;
      markLines(lines.map((line, n) => ({ ...line, uri: uris[n] })));
    });
  }

  /** A file that no editor has open can still be rewritten. Its name may not be fit for a pattern. */
  function watch(file: vscode.Uri): void {
    watcher?.dispose();
    if (file.scheme !== "file") return;
    watcher = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(vscode.Uri.joinPath(file, ".."), "*"),
    );
    for (const event of [watcher.onDidChange, watcher.onDidCreate]) {
      event((changed) => changed.toString() === subject.uri && count(TYPING_RESTS_MS));
    }
  }

  function markLines(lines = marked): void {
    marked = lines;
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const totals = new Map<number, [number, number]>();
      for (const { uri, line, bytes, seconds } of marked) {
        const isHere = uri && vscode.Uri.parse(uri).toString() === document.uri.toString();
        if (!isHere || !line || line > document.lineCount) continue;
        const [bytesSoFar, secondsSoFar] = totals.get(line) ?? [0, 0];
        totals.set(line, [bytesSoFar + (bytes ?? 0), secondsSoFar + (seconds ?? 0)]);
      }
      const marks = [...totals].map(([line, [bytes, seconds]]) => {
        const time = seconds && `${duration(seconds)} (${percent(seconds / allSeconds)})`;
        const contentText = [time, bytes && `${byteSize(bytes)} at the peak`].filter(Boolean).join(" · ");
        return { range: document.lineAt(line - 1).range, renderOptions: { after: { contentText } } };
      });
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
        const located = uri ?? (await locate(message.file));
        if (located) return go(located, message.line, 1);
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
      inPython.follow(vscode.Uri.parse(cursor.uri));
      watch(vscode.Uri.parse(cursor.uri));
      count();
    }),
    vscode.window.onDidChangeVisibleTextEditors(() => markLines()),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (!panel.isOpen || document.uri.toString() !== subject.uri) return;
      subject = moved(subject, contentChanges);
      count(TYPING_RESTS_MS);
    }),
  ];
}
