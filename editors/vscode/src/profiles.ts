// Chooses the profile whose times a document shows, and keeps the choice even after the document's tab is closed.
import * as vscode from "vscode";
import { type Cursor, cursorOf } from "./editors";
import type { Server } from "./server";
import { plain } from "./text";

const MOST_LISTED = 50;

type Item = vscode.QuickPickItem & { profile?: vscode.Uri };

export class Profiles {
  private readonly chosen = new Map<string, Cursor & { profile: string }>();
  private readonly restorations = new vscode.EventEmitter<string>();
  /** The server has been told again of the profile of the document at this URI. */
  readonly onDidRestore = this.restorations.event;
  /** A new choice waits for this, so that an old one cannot overtake it. */
  private restoring = Promise.resolve();
  private readonly listeners: vscode.Disposable;

  constructor(private readonly server: Server) {
    this.listeners = vscode.Disposable.from(
      vscode.commands.registerCommand("hlo.chooseProfile", (given) => this.choose(given)),
      server.onDidOpen(({ uri }) => {
        this.restoring = this.restoring.then(() => this.restore(uri.toString()));
      }),
      // The next new tab gets the same name.
      vscode.workspace.onDidCloseTextDocument(
        ({ uri, isUntitled }) => isUntitled && this.chosen.delete(uri.toString()),
      ),
    );
  }

  of(uri: string): string | undefined {
    return this.chosen.get(uri)?.profile;
  }

  dispose(): void {
    this.listeners.dispose();
  }

  /** A profile that has been opened as HLO passes itself. */
  private async choose(given: unknown): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) return;
    const cursor = cursorOf(editor);
    if (given instanceof vscode.Uri) return this.use(cursor, given.toString());
    const [browse, none]: Item[] = [{ label: "Browse…" }, { label: "Show no times" }];
    const items = inWorkspace().then((found) => [...found, browse, ...(this.of(cursor.uri) ? [none] : [])]);
    const choice = await vscode.window.showQuickPick(items, {
      title: "The profile to take times from",
      matchOnDescription: true,
    });
    const profile = (choice === browse ? await browsed() : choice?.profile)?.toString();
    if (profile || choice === none) await this.use(cursor, profile);
  }

  private async use(cursor: Cursor, profile?: string): Promise<void> {
    await this.restoring;
    if ((await this.server.ask("hlo.useProfile", { ...cursor, profile })) === undefined) return;
    if (profile) this.chosen.set(cursor.uri, { ...cursor, profile });
    else this.chosen.delete(cursor.uri);
    await vscode.commands.executeCommand("hlo.showMemory", cursor);
  }

  /** The server forgets a profile with its document. One that no longer fits is dropped, with a message. */
  private async restore(uri: string): Promise<void> {
    const choice = this.chosen.get(uri);
    if (!choice) return;
    if ((await this.server.ask("hlo.useProfile", choice)) === undefined) this.chosen.delete(uri);
    this.restorations.fire(uri);
  }
}

/** Lists the latest first, since the profiler names each run by its date. */
async function inWorkspace(): Promise<Item[]> {
  const files = await vscode.workspace.findFiles("**/*.xplane.pb", undefined, MOST_LISTED);
  return files
    .map((profile) => ({ label: plain(vscode.workspace.asRelativePath(profile)), profile }))
    .sort((a, b) => b.label.localeCompare(a.label));
}

async function browsed(): Promise<vscode.Uri | undefined> {
  const options = { title: "A profile's .xplane.pb or .trace.json.gz", filters: { Profiles: ["pb", "gz", "json"] } };
  return (await vscode.window.showOpenDialog(options))?.[0];
}
