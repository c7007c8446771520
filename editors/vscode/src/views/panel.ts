// A webview beside the text. It runs one bundled script, loads nothing else, and gets all its content in messages.
import { randomBytes } from "node:crypto";
import * as vscode from "vscode";
import type { Cursor } from "../editors";
import { activeCursor } from "../editors";

export class Panel<Outgoing, Incoming> {
  private panel?: vscode.WebviewPanel;
  private timer?: NodeJS.Timeout;
  private work?: vscode.CancellationTokenSource;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly script: string,
    private readonly receive: (message: Incoming) => unknown,
    private readonly onClosed?: () => void,
  ) {
    // What it showed is gone after a reload. Without this, its group would stay behind, empty.
    const closing = { deserializeWebviewPanel: async (restored: vscode.WebviewPanel) => restored.dispose() };
    context.subscriptions.push(vscode.window.registerWebviewPanelSerializer(`hlo.${script}`, closing));
  }

  get isOpen(): boolean {
    return this.panel !== undefined;
  }

  get column(): vscode.ViewColumn | undefined {
    return this.panel?.viewColumn;
  }

  open(title: string, preserveFocus = false): void {
    this.panel ??= this.create(preserveFocus);
    this.panel.title = title;
    this.panel.reveal(undefined, preserveFocus);
  }

  send(message: Outgoing): void {
    void this.panel?.webview.postMessage(message);
  }

  /** Runs after a pause. A later call takes its place, or cancels it if it has begun. */
  soon(milliseconds: number, run: (token: vscode.CancellationToken) => unknown): void {
    this.cancel();
    const work = new vscode.CancellationTokenSource();
    this.work = work;
    this.timer = setTimeout(() => this.isOpen && run(work.token), milliseconds);
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private cancel(): void {
    clearTimeout(this.timer);
    this.work?.cancel();
  }

  private create(preserveFocus: boolean): vscode.WebviewPanel {
    const folder = vscode.Uri.joinPath(this.context.extensionUri, "dist/webviews");
    const options = { enableScripts: true, localResourceRoots: [folder], retainContextWhenHidden: true };
    const where = { viewColumn: vscode.ViewColumn.Beside, preserveFocus };
    const panel = vscode.window.createWebviewPanel(`hlo.${this.script}`, "HLO", where, options);
    const { webview } = panel;
    const nonce = randomBytes(16).toString("hex");
    const address = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, name));
    webview.onDidReceiveMessage(this.receive);
    webview.html = `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy"
        content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
      <link rel="stylesheet" href="${address("style.css")}"></head>
      <body class="${this.script}"><script nonce="${nonce}" src="${address(`${this.script}.js`)}"></script></body></html>`;
    panel.onDidDispose(() => {
      this.cancel();
      this.panel = undefined;
      this.onClosed?.();
    });
    return panel;
  }
}

/** A lens passes a cursor, a button in the editor's title passes a URI, and the palette passes nothing. */
export function subjectOf(argument: unknown): Cursor | undefined {
  if (argument instanceof Object && "position" in argument) return argument as Cursor;
  return activeCursor();
}
