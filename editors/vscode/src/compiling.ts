// Has XLA compile a module, or shrinks one that it refuses. Both run jaxlib on the text, so only when the user asks.
import * as vscode from "vscode";
import type { Diagnostic } from "vscode-languageclient/node";
import { type Cursor, cursorCommand, openBeside, openDocument, reveal } from "./editors";
import type { Server } from "./server";
import { plain } from "./text";
import { isTrustedTo } from "./trust";

const SCHEME = "hlo-compiled";

interface Compilation {
  name: string | null;
  text: string | null;
  /** The document that the diagnostics are in. */
  uri: string | null;
  diagnostics: Diagnostic[];
  notes: string[];
}
interface Reduction {
  text: string;
  summary: string;
  notes: string[];
}

export function compiling(server: Server): vscode.Disposable[] {
  const refusals = vscode.languages.createDiagnosticCollection("hlo-compile");
  const texts = new Map<string, string>();
  let count = 0;

  /** Shows a notification with a button that cancels the work. */
  async function ask<T>(title: string, command: string, cursor: Cursor): Promise<T | null | undefined> {
    if (!isTrustedTo("run XLA's compiler")) return undefined;
    const options = { title, location: vscode.ProgressLocation.Notification, cancellable: true };
    return vscode.window.withProgress(options, (_, token) => server.ask<T>(command, cursor, token));
  }

  async function compile(cursor: Cursor): Promise<void> {
    const document = openDocument(cursor.uri);
    const version = document?.version;
    const result = await ask<Compilation>("Compiling with XLA", "hlo.compile", cursor);
    if (!result) return;
    refusals.delete(vscode.Uri.parse(cursor.uri));
    if (result.text) return showOptimized(result.name, result.text);
    const [first] = result.diagnostics;
    if (first && result.uri && document?.version === version) {
      await mark(vscode.Uri.parse(result.uri), result.diagnostics);
      await reveal(result.uri, first.range);
    }
    void vscode.window.showWarningMessage(plain([first?.message, ...result.notes].filter(Boolean).join(" ")));
  }

  async function showOptimized(name: string | null, text: string): Promise<void> {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${++count}/${name ?? "module"}.compiled.hlo` });
    texts.set(uri.toString(), text);
    await reveal(uri.toString(), undefined, { viewColumn: vscode.ViewColumn.Beside });
  }

  /** An invalid module gets our own errors, which are marked already. */
  async function mark(uri: vscode.Uri, found: Diagnostic[]): Promise<void> {
    const converted = (await (await server.client())?.protocol2CodeConverter.asDiagnostics(found)) ?? [];
    const marked = vscode.languages.getDiagnostics(uri);
    const isNew = (each: vscode.Diagnostic) => marked.every(({ message }) => message !== each.message);
    refusals.set(uri, converted.filter(isNew));
  }

  async function reduce(cursor: Cursor): Promise<void> {
    const result = await ask<Reduction>("Reducing the module", "hlo.reduce", cursor);
    if (!result) return;
    await openBeside(result.text);
    void vscode.window.showInformationMessage(plain([result.summary, ...result.notes].join(" ")));
  }

  return [
    refusals,
    cursorCommand("hlo.compileWithXla", compile),
    cursorCommand("hlo.reduceModule", reduce),
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => texts.get(uri.toString()) ?? "",
    }),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length && refusals.has(document.uri)) refusals.delete(document.uri);
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => {
      texts.delete(uri.toString());
      refusals.delete(uri);
    }),
  ];
}
