// The status bar's entry: the target and options in force at the cursor, or that the server is down.
import * as vscode from "vscode";
import { cursorOf } from "./editors";
import { OPTIONS } from "./options";
import type { Server } from "./server";
import { chooseOptions, LABELS, type Status } from "./statusMenu";
import { plain } from "./text";

const CURSOR_RESTS_MS = 300;

export function showStatus(server: Server): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 100);
  item.name = "HLO";
  item.command = "hlo.chooseOptions";
  let timer: NodeJS.Timeout | undefined;

  function show(text: string, tooltip: string, background?: string): void {
    item.text = text;
    item.tooltip = tooltip;
    item.backgroundColor = background ? new vscode.ThemeColor(background) : undefined;
    item.show();
  }

  async function update(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const status = server.isWanted ? await statusOf(server, editor) : undefined;
    if (editor !== vscode.window.activeTextEditor) return;
    void vscode.commands.executeCommand("setContext", "hlo.isAtCursor", Boolean(status));
    if (server.trouble) show("$(error) HLO: not running", server.trouble, "statusBarItem.errorBackground");
    else if (status)
      show(summary(status), "The target and options that this HLO is verified with. Click to change them.");
    else item.hide();
  }

  return [
    item,
    server.onDidChange(update),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.window.onDidChangeTextEditorSelection(() => {
      clearTimeout(timer);
      timer = setTimeout(update, CURSOR_RESTS_MS);
    }),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      const active = vscode.window.activeTextEditor?.document.uri.toString();
      if (uris.some((uri) => uri.toString() === active)) void update();
    }),
    vscode.commands.registerCommand("hlo.chooseOptions", async () => {
      if (server.trouble) return server.showTrouble();
      const editor = vscode.window.activeTextEditor;
      await chooseOptions(editor?.document, await statusOf(server, editor));
      await update();
    }),
  ];
}

function summary(status: Status): string {
  const options = OPTIONS.filter((option) => status[option]).map((option) => LABELS[option]);
  return `HLO: ${[plain(status.target), ...(status.verify ? options : ["not verified"])].join(", ")}`;
}

async function statusOf(server: Server, editor: vscode.TextEditor | undefined): Promise<Status | undefined> {
  const client = editor && (await server.client());
  if (!client) return undefined;
  const { uri, position } = cursorOf(editor);
  return client
    .sendRequest<Status | undefined>("hlo/status", { textDocument: { uri }, position })
    .catch(() => undefined);
}
