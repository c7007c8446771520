// Watches for HLO in what the user opens, pastes and types: gives plain text its language, and starts the server.
import * as vscode from "vscode";
import { HOST_LANGUAGES, HOST_SCHEMES } from "./client";
import { languageOf, SIGN_OF_HLO } from "./recognition";
import type { Server } from "./server";

export function watchDocuments(server: Server): vscode.Disposable[] {
  /** A document is given a language only once, so that the user can change it back. */
  const adopted = new Set<string>();

  function look(document: vscode.TextDocument): void {
    if (isPlain(document)) adopt(document);
    else if (!server.isWanted && holdsHlo(document)) void server.client();
  }

  function isPlain(document: vscode.TextDocument): boolean {
    return document.languageId === "plaintext" && !adopted.has(document.uri.toString());
  }

  function adopt(document: vscode.TextDocument): void {
    const language = languageOf(document.uri.path, document.getText());
    if (!language || (language === "log" && !HOST_SCHEMES.includes(document.uri.scheme))) return;
    adopted.add(document.uri.toString());
    void vscode.languages.setTextDocumentLanguage(document, language);
  }

  vscode.workspace.textDocuments.forEach(look);
  return [
    vscode.workspace.onDidOpenTextDocument(look),
    vscode.workspace.onDidChangeTextDocument((event) => {
      if ((isPlain(event.document) || !server.isWanted) && bringsHlo(event)) look(event.document);
    }),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("hlo.embedded")) vscode.workspace.textDocuments.forEach(look);
    }),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const { input } of closed) if (input instanceof vscode.TabInputText) adopted.delete(input.uri.toString());
    }),
  ];
}

function holdsHlo(document: vscode.TextDocument): boolean {
  const { languageId, uri } = document;
  if (languageId === "hlo") return true;
  if (!HOST_LANGUAGES.includes(languageId) || !HOST_SCHEMES.includes(uri.scheme)) return false;
  const isRead = languageId === "log" || vscode.workspace.getConfiguration("hlo").get("embedded");
  return Boolean(isRead) && SIGN_OF_HLO.test(document.getText());
}

/** Reads only what changed, since it runs at each keystroke in any file. */
function bringsHlo({ document, contentChanges }: vscode.TextDocumentChangeEvent): boolean {
  const lineText = (line: number) => (line < document.lineCount ? document.lineAt(line).text : "");
  return contentChanges.some(
    ({ text, range }) => SIGN_OF_HLO.test(text) || SIGN_OF_HLO.test(lineText(range.start.line)),
  );
}
