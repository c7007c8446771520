// Shows an extracted instruction as an untitled document, from the command palette and from the code action.
import type * as vscode from "vscode";
import { type Cursor, cursorOf, editorCommand, openBeside } from "./editors";
import type { Server } from "./server";

export function extraction(server: Server): vscode.Disposable {
  async function extract(cursor: Cursor): Promise<void> {
    const result = await server.ask<{ text: string }>("hlo.extract", { ...cursor, show: false });
    if (result) await openBeside(result.text);
  }

  server.present("hlo.extract", extract);
  return editorCommand("hlo.extractInstruction", (editor) => extract(cursorOf(editor)));
}
