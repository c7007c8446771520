// Chooses the profile whose times a document shows. The server keeps it while the document is open.
import * as vscode from "vscode";
import { type Cursor, cursorOf } from "./editors";
import type { Server } from "./server";
import { plain } from "./text";

const MOST_LISTED = 50;

type Item = vscode.QuickPickItem & { profile?: vscode.Uri };

export function profiles(server: Server): vscode.Disposable[] {
  const chosen = new Map<string, Cursor & { profile: string }>();

  async function use(cursor: Cursor, profile?: string): Promise<void> {
    if ((await server.ask("hlo.useProfile", { ...cursor, profile })) === undefined) return;
    if (profile) chosen.set(cursor.uri, { ...cursor, profile });
    else chosen.delete(cursor.uri);
    await vscode.commands.executeCommand("hlo.showMemory", cursor);
  }

  /** A profile that has been opened as HLO passes itself. */
  async function choose(given: unknown): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) return;
    const cursor = cursorOf(editor);
    if (given instanceof vscode.Uri) return use(cursor, given.toString());
    const [browse, none]: Item[] = [{ label: "Browse…" }, { label: "Show no times" }];
    const items = inWorkspace().then((found) => [...found, browse, ...(chosen.has(cursor.uri) ? [none] : [])]);
    const choice = await vscode.window.showQuickPick(items, {
      title: "The profile to take times from",
      matchOnDescription: true,
    });
    const profile = (choice === browse ? await browsed() : choice?.profile)?.toString();
    if (profile || choice === none) await use(cursor, profile);
  }

  return [
    vscode.commands.registerCommand("hlo.chooseProfile", choose),
    // A server that has started again knows of none.
    server.onDidChange(() => {
      for (const choice of server.trouble ? [] : chosen.values()) void server.ask("hlo.useProfile", choice);
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => chosen.delete(uri.toString())),
  ];
}

/** The latest first, since the profiler names each run by its date. */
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
