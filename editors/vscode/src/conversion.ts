// Shows StableHLO, a proto or a profile's module as HLO text, in a read-only document that is on no disk.
import * as vscode from "vscode";
import { openDocument } from "./editors";
import type { Server } from "./server";

const SCHEME = "hlo-converted";
const SUFFIX = ".hlo";

export function conversion(server: Server): vscode.Disposable[] {
  const texts = new Map<string, string>();
  const changes = new vscode.EventEmitter<vscode.Uri>();

  async function convert(source: vscode.Uri): Promise<string | undefined> {
    const uri = source.toString();
    const document = openDocument(uri);
    const text = document?.isDirty || source.scheme !== "file" ? document?.getText() : undefined;
    return (await server.ask<{ text: string }>("hlo.convert", { uri, text }))?.text;
  }

  /** The explorer and the editor's title pass a URI, and the palette passes nothing. */
  async function open(argument: unknown): Promise<void> {
    const source = argument instanceof vscode.Uri ? argument : await activeOrChosen();
    const text = source && (await convert(source));
    if (!source || !text) return;
    const uri = shownAs(source);
    texts.set(uri.toString(), text);
    changes.fire(uri);
    await vscode.commands.executeCommand("vscode.open", uri, { preview: false });
    if (source.path.endsWith(".xplane.pb")) await vscode.commands.executeCommand("hlo.chooseProfile", source);
  }

  return [
    changes,
    vscode.commands.registerCommand("hlo.openAsHlo", open),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: changes.event,
      // A view may lead back to a document that has been closed.
      provideTextDocumentContent: (uri) => texts.get(uri.toString()) ?? convert(sourceOf(uri)),
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => texts.delete(uri.toString())),
  ];
}

/** The URI keeps the file's name, from which the server may tell the target. */
function shownAs(source: vscode.Uri): vscode.Uri {
  return source.with({ scheme: SCHEME, path: source.path + SUFFIX, query: source.scheme });
}

function sourceOf(shown: vscode.Uri): vscode.Uri {
  return shown.with({ scheme: shown.query, path: shown.path.slice(0, -SUFFIX.length), query: "" });
}

/** Returns the URI of the file that a document was converted from, or else the document's own. */
export function fileBehind(uri: string): string {
  return uri.startsWith(`${SCHEME}:`) ? sourceOf(vscode.Uri.parse(uri)).toString() : uri;
}

/** A binary file has a tab, but no text editor. */
async function activeOrChosen(): Promise<vscode.Uri | undefined> {
  const document = vscode.window.activeTextEditor?.document;
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const hasFile = input instanceof vscode.TabInputText || input instanceof vscode.TabInputCustom;
  const uri = document?.uri ?? (hasFile ? input.uri : undefined);
  if (uri?.scheme === SCHEME) return sourceOf(uri);
  if (uri && document?.languageId !== "hlo") return uri;
  return (await vscode.window.showOpenDialog({ title: "StableHLO, a proto or a profile" }))?.[0];
}
