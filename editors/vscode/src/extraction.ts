// Shows an extracted instruction as an untitled document, from the command palette and from the code action.
import * as vscode from "vscode";
import { type Cursor, cursorOf, editorCommand } from "./editors";
import type { Server } from "./server";

export function extraction(server: Server): vscode.Disposable {
  async function extract(cursor: Cursor): Promise<void> {
    const result = await server.ask<{ text: string }>("hlo.extract", { ...cursor, show: false });
    if (!result) return;
    const document = await vscode.workspace.openTextDocument({ language: "hlo", content: result.text });
    await vscode.window.showTextDocument(document, vscode.ViewColumn.Beside);
  }

  server.present("hlo.extract", extract);
  return editorCommand("hlo.extractInstruction", (editor) => extract(cursorOf(editor)));
}
