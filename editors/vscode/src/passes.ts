// Commands for dump folders, and extraction. The server does the work; this shows the results.
import * as vscode from "vscode";
import { ExecuteCommandRequest, type Middleware, type Range } from "vscode-languageclient/node";
import type { Server } from "./server";
import { plain } from "./text";

interface Stop {
  uri: string;
  range: Range;
  pass: string;
  change?: string;
  message?: string;
}

/** The extract code action runs the server's command, whose result is shown here as an untitled document. */
export const showExtracts: Middleware = {
  async executeCommand(command, args, next) {
    if (command !== "hlo.extract") return next(command, args);
    const result = await next(command, [{ ...args[0], show: false }]);
    if (result) {
      const document = await vscode.workspace.openTextDocument({ language: "hlo", content: result.text });
      await vscode.window.showTextDocument(document, vscode.ViewColumn.Beside);
    }
    return result;
  },
};

export function passCommands(server: Server): vscode.Disposable[] {
  /** Gives null for no result, and undefined after a failure or a cancellation. */
  async function ask<T>(editor: vscode.TextEditor, command: string, direction?: number): Promise<T | null | undefined> {
    const client = await server.client();
    if (!client) return undefined;
    const params = { command, arguments: [{ ...cursor(editor), direction }] };
    try {
      return await client.sendRequest(ExecuteCommandRequest.type, params);
    } catch (error) {
      void vscode.window.showWarningMessage(plain(error instanceof Error ? error.message : String(error)));
      return undefined;
    }
  }

  async function step(editor: vscode.TextEditor, direction: number): Promise<Stop | undefined> {
    const stop = await ask<Stop>(editor, "hlo.passes.step", direction);
    if (stop === null) inform(`This is the ${direction > 0 ? "last" : "first"} dump of its module.`);
    return stop ?? undefined;
  }

  const commands: Record<string, (editor: vscode.TextEditor) => Promise<unknown>> = {
    nextPass: async (editor) => reveal(await step(editor, 1)),
    previousPass: async (editor) => reveal(await step(editor, -1)),
    async diffWithPreviousPass(editor) {
      const stop = await step(editor, -1);
      if (stop) await vscode.commands.executeCommand("vscode.diff", vscode.Uri.parse(stop.uri), editor.document.uri);
    },
    async showHistory(editor) {
      const stops = await ask<Stop[]>(editor, "hlo.passes.history");
      const items = stops?.map((stop) => ({ label: plain(stop.pass), detail: plain(stop.change ?? ""), stop }));
      if (items) await reveal((await vscode.window.showQuickPick(items, { title: "HLO: instruction history" }))?.stop);
    },
    async firstInvalidPass(editor) {
      const stop = await ask<Stop>(editor, "hlo.passes.firstInvalid");
      if (stop === null) inform("This module is valid after every pass.");
      if (stop) inform(`${stop.pass}: ${stop.message}`);
      await reveal(stop ?? undefined);
    },
    async extractInstruction(editor) {
      if (await server.client()) await vscode.commands.executeCommand("hlo.extract", cursor(editor));
    },
  };
  return Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`hlo.${name}`, () => {
      const editor = vscode.window.activeTextEditor;
      return editor && run(editor);
    }),
  );
}

function cursor(editor: vscode.TextEditor) {
  const { line, character } = editor.selection.active;
  return { uri: editor.document.uri.toString(), position: { line, character } };
}

async function reveal(stop: Stop | undefined): Promise<void> {
  if (!stop) return;
  const start = new vscode.Position(stop.range.start.line, stop.range.start.character);
  await vscode.window.showTextDocument(vscode.Uri.parse(stop.uri), { selection: new vscode.Range(start, start) });
  vscode.window.setStatusBarMessage(plain(stop.pass), 5000);
}

function inform(message: string): void {
  void vscode.window.showInformationMessage(plain(message));
}
