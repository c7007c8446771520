// What one module says about its lines of Python: findings as diagnostics, and bytes and times at the ends of lines.
import * as vscode from "vscode";
import { byteSize, duration, percent } from "../webviews/amounts";
import type { Frame } from "../webviews/reports";
import { messageAtItsLine } from "../webviews/sources";
import { locationAt, moduleAt, openDocument } from "./editors";
import { lineNow, linesOf } from "./lines";
import type { Mark } from "./refusals";
import type { Server } from "./server";

const END_OF_LINE = 10_000;
const SEVERITIES: Record<string, vscode.DiagnosticSeverity> = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  information: vscode.DiagnosticSeverity.Information,
  hint: vscode.DiagnosticSeverity.Hint,
};

/** A line of Python as a module names it, counted from 1. */
export interface Line {
  file: string | null;
  line: number | null;
}
/** One line may have several shares, for a lambda or a comprehension in it. */
export interface Share extends Line {
  bytes?: number;
  seconds?: number | null;
}
interface Figures {
  shares: Share[];
  allSeconds: number;
}

export class Marks {
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("hlo-findings");
  private readonly decoration = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("editorCodeLens.foreground"), margin: "0 0 0 2em", fontStyle: "italic" },
  });
  private readonly listeners = vscode.Disposable.from(
    vscode.window.onDidChangeVisibleTextEditors(() => this.draw()),
    vscode.workspace.onDidOpenTextDocument((document) => this.follow(document)),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (!contentChanges.length) return;
      if (document.uri.toString() === this.module) void this.show(this.module, []);
      else this.follow(document);
    }),
  );
  private module?: string;
  private findings: Mark[] = [];
  private figures: Figures = { shares: [], allSeconds: 0 };
  private isOld = false;
  /** The files here, by the module's names for them. */
  private uris = new Map<string, vscode.Uri>();
  /** The lines of each file, as they were compiled and as they were last seen. */
  private texts = new Map<string, { compiled: string[]; now: string[] }>();

  constructor(private readonly server: Server) {}

  /** Drops all marks. For the module that comes next, the texts that it was compiled from may be given. */
  clear(module?: string, compiled = new Map<string, string>()): void {
    [this.module, this.findings, this.isOld] = [module, [], false];
    this.figures = { shares: [], allSeconds: 0 };
    this.texts = new Map([...compiled].map(([uri, text]) => [uri, { compiled: linesOf(text), now: linesOf(text) }]));
    this.draw();
  }

  /** Takes the place of another module's marks. Without `figures`, those that this module has stay. */
  async show(module: string, findings: Mark[], figures?: Figures): Promise<void> {
    if (module !== this.module) this.clear(module);
    [this.findings, this.figures] = [findings, figures ?? this.figures];
    const frames = findings.flatMap(({ source, cause }) => [source?.frame, cause?.frame]);
    await this.find(
      [...frames, ...this.figures.shares].flatMap((each) => each?.file ?? []),
      module,
    );
    this.draw();
  }

  markAsOld(module: string): void {
    this.isOld ||= module === this.module;
    this.draw();
  }

  /** Returns where a line is now, or where it was if it has been changed, or nothing if its file is not found. */
  async locate(frame: Pick<Frame, "file" | "line">, module: string): Promise<vscode.Location | undefined> {
    await this.find([frame.file], module);
    const uri = this.uris.get(frame.file);
    return this.placeOf(frame) ?? (uri && wholeLine(uri, Math.max(frame.line - 1, 0)));
  }

  /** Returns the line of the first finding, or else the line that holds the most. */
  chief(): vscode.Location | undefined {
    const shares = [...this.figures.shares].sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0));
    const lines = [...this.findings.map(({ source }) => source?.frame), ...shares];
    return lines.map((line) => this.placeOf(line)).find(Boolean);
  }

  dispose(): void {
    vscode.Disposable.from(this.listeners, this.diagnostics, this.decoration).dispose();
  }

  private async find(names: string[], module: string): Promise<void> {
    const { texts } = this;
    const files = [...new Set(names)];
    const { result = [] } = await this.server.request<(string | null)[]>("hlo.sourceFiles", { uri: module, files });
    for (const [n, found] of result.entries()) {
      if (!found) {
        this.uris.delete(files[n]);
        continue;
      }
      const uri = vscode.Uri.parse(found);
      const key = uri.toString();
      const saved = await vscode.workspace.fs.readFile(uri).then(
        (bytes) => new TextDecoder().decode(bytes),
        () => "",
      );
      const open = openDocument(key);
      texts.set(key, { compiled: texts.get(key)?.compiled ?? linesOf(saved), now: linesOf(open?.getText() ?? saved) });
      this.uris.set(files[n], uri);
    }
  }

  private follow(document: vscode.TextDocument): void {
    const text = this.texts.get(document.uri.toString());
    if (!text) return;
    text.now = linesOf(document.getText());
    this.draw();
  }

  private placeOf(named: Line | null | undefined): vscode.Location | undefined {
    const uri = this.uris.get(named?.file ?? "");
    const text = uri && this.texts.get(uri.toString());
    const line = text && named?.line ? lineNow(named.line - 1, text.compiled, text.now) : undefined;
    return uri && line !== undefined ? wholeLine(uri, line) : undefined;
  }

  private draw(): void {
    this.diagnostics.clear();
    this.diagnostics.set(this.findings.flatMap((finding) => this.diagnosticOf(finding)));
    const places = this.figures.shares.map((share) => ({ ...share, place: this.placeOf(share) }));
    for (const editor of vscode.window.visibleTextEditors) {
      const totals = new Map<number, [number, number]>();
      for (const { place, bytes, seconds } of places) {
        if (place?.uri.toString() !== editor.document.uri.toString()) continue;
        const [bytesSoFar, secondsSoFar] = totals.get(place.range.start.line) ?? [0, 0];
        totals.set(place.range.start.line, [bytesSoFar + (bytes ?? 0), secondsSoFar + (seconds ?? 0)]);
      }
      const marks = [...totals].map(([line, [bytes, seconds]]) => ({
        range: wholeLine(editor.document.uri, line).range,
        renderOptions: { after: { contentText: this.labelOf(bytes, seconds) } },
      }));
      editor.setDecorations(this.decoration, marks);
    }
  }

  private labelOf(bytes: number, seconds: number): string {
    const time = seconds && `${duration(seconds)} (${percent(seconds / this.figures.allSeconds)})`;
    return [time, bytes && `${byteSize(bytes)} at the peak`, this.isOld && "an earlier run"]
      .filter(Boolean)
      .join(" · ");
  }

  private diagnosticOf(finding: Mark): [vscode.Uri, vscode.Diagnostic[]][] {
    const settings = vscode.workspace.getConfiguration("hlo");
    const grade = settings.get<Record<string, string>>("rules")?.[finding.code] ?? finding.severity ?? "information";
    const [place, cause] = [finding.source, finding.cause].map((source) => this.placeOf(source?.frame));
    if (!place || grade === "off" || !(finding.severity || settings.get("findings"))) return [];
    const remedy = finding.remedy && `\nRemedy: ${finding.remedy}`;
    const message = `${this.isOld ? "In an earlier run: " : ""}${messageAtItsLine(finding)}${remedy}`;
    const module = moduleAt(finding.path, this.module ?? "");
    const relatedInformation = [
      { location: locationAt(module, finding.line, finding.column), message: "In the HLO" },
      ...(cause ? [{ location: cause, message: "The line that asks for it" }] : []),
    ];
    const mark = new vscode.Diagnostic(place.range, message, SEVERITIES[grade]);
    return [[place.uri, [Object.assign(mark, { source: "hlo-lsp", code: finding.code, relatedInformation })]]];
  }
}

function wholeLine(uri: vscode.Uri, line: number): vscode.Location {
  return new vscode.Location(uri, new vscode.Range(line, 0, line, END_OF_LINE));
}
