// Memory over time and the costs of a module. While it is open, the module's lines of Python are marked.
import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import * as vscode from "vscode";
import type { FromMemory, Overview, ToMemory } from "../../webviews/messages";
import type { CostReport, ExplainReport, MemoryReport, Moment, Timeline } from "../../webviews/reports";
import { fileBehind } from "../conversion";
import { type Cursor, columnFor, locationAt, moduleAt, moved, openDocument, reveal } from "../editors";
import { gainOf } from "../gains";
import type { Marks } from "../marks";
import type { Profiles } from "../profiles";
import type { Server } from "../server";
import { locate } from "../sourceMap";
import { Panel, subjectOf } from "./panel";

const TOP = 100;
const TYPING_RESTS_MS = 600;

/** A run is named by its dump folder, which no longer changes. */
export interface Run {
  uri: string;
  script: string;
  report: ExplainReport;
  /** This is the answer to the same script's run before. */
  before?: ExplainReport;
}

export class MemoryView {
  private readonly panel: Panel<ToMemory, FromMemory>;
  private readonly listeners: vscode.Disposable;
  private watcher?: vscode.FileSystemWatcher;
  private subject: Partial<Cursor> & { uri: string; module?: string } = { uri: "" };
  private run?: Run & { isOld?: boolean };
  /** Under one name, the server reads a module from disk only once. */
  private snapshot = "";
  private space = 0;
  private latestMoment?: number;
  private leadsToPython = false;

  constructor(
    context: vscode.ExtensionContext,
    private readonly server: Server,
    private readonly marks: Marks,
    private readonly profiles: Profiles,
  ) {
    const onClosed = () => {
      marks.clear();
      this.watcher?.dispose();
    };
    this.panel = new Panel(context, "memory", (message) => this.receive(message), onClosed);
    this.listeners = vscode.Disposable.from(
      vscode.commands.registerCommand("hlo.showMemory", (argument) => {
        const cursor = subjectOf(argument);
        if (cursor) this.show(cursor);
      }),
      server.onDidChange(() => this.count()),
      profiles.onDidRestore((uri) => uri === this.subject.uri && this.count()),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        const { uri, position } = this.subject;
        if (!position || document.uri.toString() !== uri) return;
        this.subject = moved({ uri, position }, contentChanges);
        this.count(TYPING_RESTS_MS);
      }),
    );
  }

  /** Opens beside the editor, and ends with the line of Python that matters most on screen. */
  showRun(run: Run): void {
    this.show({ uri: run.uri }, { ...run });
  }

  /** Says that what is shown of a run is no longer the latest. */
  markAsOld(): void {
    if (!this.run) return;
    this.run.isOld = true;
    this.count();
  }

  close(): void {
    this.panel.dispose();
  }

  dispose(): void {
    this.listeners.dispose();
    this.close();
  }

  private show(subject: typeof this.subject, run?: Run): void {
    [this.subject, this.run, this.space, this.leadsToPython] = [subject, run, 0, Boolean(run)];
    this.snapshot = run?.uri ?? randomUUID();
    this.panel.open("HLO Memory and Cost", Boolean(run));
    this.watch(vscode.Uri.parse(subject.uri));
    this.count();
  }

  /** A document that has been closed is read from disk. */
  private ask<T>(command: string, more: object, token?: vscode.CancellationToken) {
    const { uri } = this.subject;
    const isOpen = openDocument(uri) !== undefined;
    const onDisk = isOpen ? {} : { uri: fileBehind(uri), snapshot: this.snapshot, profile: this.profiles.of(uri) };
    return this.server.request<T>(command, { ...this.subject, ...onDisk, ...more }, token);
  }

  private async liveAt(moment: number): Promise<Moment | undefined> {
    return (await this.ask<Moment>("hlo.memory.at", { moment, space: this.space, top: TOP })).result;
  }

  private count(delay = 0): void {
    this.panel.soon(delay, async (token) => {
      const { panel, subject, space, run } = this;
      panel.send({ kind: "counting" });
      const timeline = await this.ask<Timeline>("hlo.memory.overTime", { space }, token);
      if (timeline.failure && space) {
        this.space = 0; // An edit has taken it away.
        return this.count();
      }
      const live = timeline.result && (await this.liveAt(timeline.result.peak.moment));
      const byScope = { top: TOP, by: "scope" };
      const memory = space ? undefined : (await this.ask<MemoryReport>("hlo.memory", byScope, token)).result;
      const cost = await this.ask<CostReport>("hlo.cost", byScope, token);
      const explained = (await this.ask<ExplainReport>("hlo.explain", {}, token)).result;
      if (token.isCancellationRequested) return;
      const title = run
        ? `A run of ${basename(run.script)}`
        : vscode.workspace.asRelativePath(vscode.Uri.parse(subject.uri));
      const gain = run?.before && explained && gainOf(run.before, explained);
      const about = {
        title,
        isOld: run?.isOld,
        gain,
        modules: run ? modulesOf(run.report) : [],
        module: subject.module,
      };
      panel.send({ kind: "report", ...about, explained, timeline, live, memory, cost });
      const shares = [...(live?.lines ?? []), ...(cost.result?.lines.filter((each) => each.seconds) ?? [])];
      await this.marks.show(subject.uri, explained?.findings ?? [], { shares, allSeconds: cost.result?.seconds ?? 0 });
      if (this.leadsToPython && !token.isCancellationRequested) {
        this.leadsToPython = false;
        await this.go(this.marks.chief());
      }
    });
  }

  /** A file that no editor has open can still be rewritten. Its name may not be fit for a pattern. */
  private watch(file: vscode.Uri): void {
    this.watcher?.dispose();
    if (file.scheme !== "file" || this.run) return;
    const pattern = new vscode.RelativePattern(vscode.Uri.joinPath(file, ".."), "*");
    this.watcher = vscode.workspace.createFileSystemWatcher(pattern);
    for (const event of [this.watcher.onDidChange, this.watcher.onDidCreate]) {
      event((changed) => {
        if (changed.toString() !== this.subject.uri) return;
        this.snapshot = randomUUID();
        this.marks.clear();
        this.count(TYPING_RESTS_MS);
      });
    }
  }

  private async receive(message: FromMemory): Promise<void> {
    switch (message.kind) {
      case "ready":
        return this.count();
      case "space":
        this.space = message.space;
        return this.count();
      case "module":
        [this.subject, this.space] = [{ uri: this.subject.uri, module: message.name }, 0];
        return this.count();
      case "moment": {
        this.latestMoment = message.moment;
        const live = await this.liveAt(message.moment);
        return live && live.moment === this.latestMoment ? this.panel.send({ kind: "live", live }) : undefined;
      }
      case "hlo":
        return this.go(locationAt(moduleAt(message.path, this.subject.uri), message.line, message.column));
      case "python": {
        const found = await this.marks.locate(message, this.subject.uri);
        const picked = !found && (await locate(message.file));
        return this.go(picked ? locationAt(picked, message.line, 1) : found);
      }
    }
  }

  private async go(place: vscode.Location | undefined): Promise<void> {
    if (!place) return;
    const uri = place.uri.toString();
    await reveal(uri, place.range, { viewColumn: columnFor(uri, this.panel.column), preview: false });
  }
}

/** The one that `explain` chooses needs no name. */
function modulesOf({ module, otherModules }: ExplainReport): Overview["modules"] {
  return [{ name: "", label: module ?? "" }, ...otherModules.map((name) => ({ name, label: name }))];
}
