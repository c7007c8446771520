// From VS Code's editors to the server's places, and back.
import * as vscode from "vscode";
import type { Position, Range } from "vscode-languageclient/node";

/** What the server's commands take. */
export interface Cursor {
  uri: string;
  position: Position;
}

export function cursorOf(editor: vscode.TextEditor): Cursor {
  const { line, character } = editor.selection.active;
  return { uri: editor.document.uri.toString(), position: { line, character } };
}

export function activeFile(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  return input instanceof vscode.TabInputText && input.uri.scheme === "file" ? input.uri : undefined;
}

/** A file over 50 MB has no editor that extensions can see. The server reads it from disk, from its start. */
export function activeCursor(): Cursor | undefined {
  const [editor, file] = [vscode.window.activeTextEditor, activeFile()];
  return editor ? cursorOf(editor) : file && { uri: file.toString(), position: { line: 0, character: 0 } };
}

/** Keeps a cursor on its line when lines above it come or go. */
export function moved({ uri, position }: Cursor, changes: readonly vscode.TextDocumentContentChangeEvent[]): Cursor {
  let { line } = position;
  for (const { range, text } of changes) {
    if (range.end.line < line) line += text.split("\n").length - 1 - (range.end.line - range.start.line);
  }
  return { uri, position: { ...position, line } };
}

export function openDocument(uri: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri);
}

/** Takes a line and a column as a report counts them, from 1. */
export function locationAt(uri: string, line: number, column: number): vscode.Location {
  const position = new vscode.Position(Math.max(line - 1, 0), Math.max(column - 1, 0));
  return new vscode.Location(vscode.Uri.parse(uri), position);
}

/** Returns the URI of a report's `path`. It is the subject's own, unless that is a folder which holds the file. */
export function moduleAt(path: string, subject: string): string {
  const file = vscode.Uri.file(path).toString();
  return file.startsWith(`${subject}/`) ? file : subject;
}

/** This avoids `showTextDocument`, which keeps a document open, and its errors listed, for minutes after its tab is gone. */
export async function reveal(
  uri: string,
  range?: Pick<Range, "start">,
  options: vscode.TextDocumentShowOptions = {},
): Promise<void> {
  const start = range && new vscode.Position(range.start.line, range.start.character);
  const selection = start && new vscode.Range(start, start);
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.parse(uri), { selection, ...options });
}

/** Opens HLO as a new document, which is the user's to save. */
export async function openBeside(content: string): Promise<void> {
  const document = await vscode.workspace.openTextDocument({ language: "hlo", content });
  await vscode.window.showTextDocument(document, vscode.ViewColumn.Beside);
}

/** Returns the column that shows a document already, or else one that `beside` is not in. */
export function columnFor(uri: string, beside?: vscode.ViewColumn): vscode.ViewColumn {
  const shown = vscode.window.visibleTextEditors.find((editor) => editor.document.uri.toString() === uri);
  return shown?.viewColumn ?? (beside === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One);
}

export function cursorCommand(name: string, run: (cursor: Cursor) => Promise<unknown>): vscode.Disposable {
  return vscode.commands.registerCommand(name, () => {
    const cursor = activeCursor();
    return cursor && run(cursor);
  });
}

/** Registers a command that works on the active editor. */
export function editorCommand(name: string, run: (editor: vscode.TextEditor) => Promise<unknown>): vscode.Disposable {
  return vscode.commands.registerCommand(name, () => {
    const editor = vscode.window.activeTextEditor;
    return editor && run(editor);
  });
}
