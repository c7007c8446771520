// Two modules in the diff editor, printed by the server so that only real changes show.
import * as vscode from "vscode";
import { COMPARISON_SCHEME as SCHEME } from "./client";
import { type Cursor, cursorCommand } from "./editors";
import type { Server } from "./server";
import { plain } from "./text";

type Sides = Record<"old" | "new", { title: string; text: string }>;

export function comparisons(server: Server): vscode.Disposable[] {
  const texts = new Map<string, string>();
  let count = 0;

  function shown(text: string): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${++count}.hlo` });
    texts.set(uri.toString(), text);
    return uri;
  }

  async function compare(cursor: Cursor, other?: vscode.Uri): Promise<void> {
    const sides = await server.ask<Sides>("hlo.sideBySide", { ...cursor, other: other?.toString() });
    if (!sides) return;
    const title = plain(`${sides.old.title} ↔ ${sides.new.title}`);
    if (sides.old.text === sides.new.text) {
      void vscode.window.showInformationMessage(`${title}: there is no difference but in names, order or metadata.`);
    } else await vscode.commands.executeCommand("vscode.diff", shown(sides.old.text), shown(sides.new.text), title);
  }

  return [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => texts.get(uri.toString()) ?? "",
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => texts.delete(uri.toString())),
    cursorCommand("hlo.diffWithPreviousPass", compare),
    cursorCommand("hlo.compareWithModule", async (cursor) => {
      const other = await chooseOlder(vscode.Uri.parse(cursor.uri));
      if (other) await compare(cursor, other);
    }),
  ];
}

/** The open modules and those beside this one are offered first. */
async function chooseOlder(uri: vscode.Uri): Promise<vscode.Uri | undefined> {
  const folder = vscode.Uri.joinPath(uri, "..");
  const open = vscode.workspace.textDocuments.filter((each) => each.languageId === "hlo" && each.uri.scheme !== SCHEME);
  const pattern = new vscode.RelativePattern(folder, "{*.hlo,*_optimizations.txt}");
  const beside = uri.scheme === "file" ? await vscode.workspace.findFiles(pattern, null, 200) : [];
  const others = new Map([...open.map((each) => each.uri), ...beside].map((each) => [each.toString(), each]));
  others.delete(uri.toString());
  const items = [...others.values()].map((other) => ({ label: plain(vscode.workspace.asRelativePath(other)), other }));
  const title = "The older module";
  const choice = await vscode.window.showQuickPick([...items, { label: "Browse…", other: undefined }], { title });
  if (!choice || choice.other) return choice?.other;
  return (await vscode.window.showOpenDialog({ title, defaultUri: uri.scheme === "file" ? folder : undefined }))?.[0];
}
