import * as vscode from "vscode";
import { watchLargeFiles } from "./largeFiles";
import { passCommands, showExtracts } from "./passes";
import { HOST_LANGUAGES, Server } from "./server";
import { showStatus } from "./status";

const SIGN_OF_HLO = /\bHloModule\b|\bENTRY\b.*\{|\] ?(\{[^}]*\})? [a-z-]+\(/;

const adopted = new Set<string>();
let server: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const started = new Server(context, showExtracts);
  server = started;
  const startIfNeeded = (document: vscode.TextDocument) => {
    adoptPlainText(document);
    if (!started.isWanted && holdsHlo(document)) void started.client();
  };
  context.subscriptions.push(
    started.output,
    vscode.commands.registerCommand("hlo.restart", () => started.restart()),
    vscode.commands.registerCommand("hlo.showOutput", () => started.output.show()),
    vscode.commands.registerCommand("hlo.goToOrigin", () =>
      vscode.commands.executeCommand("editor.action.revealDeclaration"),
    ),
    vscode.workspace.onDidOpenTextDocument(startIfNeeded),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const { input } of closed) if (input instanceof vscode.TabInputText) adopted.delete(input.uri.toString());
    }),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (started.isWanted) return;
      const changed = contentChanges.map(({ text, range }) => text + lineText(document, range.start.line));
      if (changed.some((text) => SIGN_OF_HLO.test(text))) startIfNeeded(document);
    }),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("hlo.python") && started.isWanted) void started.restart();
      if (event.affectsConfiguration("hlo.embedded")) vscode.workspace.textDocuments.forEach(startIfNeeded);
    }),
    ...showStatus(started),
    ...passCommands(started),
    ...watchLargeFiles(context),
  );
  vscode.workspace.textDocuments.forEach(startIfNeeded);
}

export function deactivate(): Promise<void> | undefined {
  return server?.stop();
}

/** VS Code goes by a first line only where it does not know the suffix, and it knows `.txt`. */
function adoptPlainText(document: vscode.TextDocument): void {
  const uri = document.uri.toString();
  if (document.languageId !== "plaintext" || adopted.has(uri) || !/^\s*HloModule\b/.test(lineText(document, 0))) return;
  adopted.add(uri); // Only once, so that the user can change it back.
  void vscode.languages.setTextDocumentLanguage(document, "hlo");
}

/** Someone who only edits C++ or Python never has the server started. */
function holdsHlo(document: vscode.TextDocument): boolean {
  if (document.languageId === "hlo") return true;
  const isRead = document.languageId === "log" || vscode.workspace.getConfiguration("hlo").get("embedded");
  return Boolean(isRead) && HOST_LANGUAGES.includes(document.languageId) && SIGN_OF_HLO.test(document.getText());
}

function lineText(document: vscode.TextDocument, line: number): string {
  return line < document.lineCount ? document.lineAt(line).text : "";
}
