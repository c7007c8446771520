// The graph around the cursor. The server chooses what is in it, and webviews/graph.ts draws it.
import * as vscode from "vscode";
import type { FromGraph, ToGraph } from "../../webviews/messages";
import type { GraphReport } from "../../webviews/reports";
import { type Cursor, columnFor, cursorOf, reveal } from "../editors";
import type { Server } from "../server";
import { messageOf, plain } from "../text";
import { Panel, subjectOf } from "./panel";

const CURSOR_RESTS_MS = 200;
const WIDEST_FAN = 6;

export function graphView(context: vscode.ExtensionContext, server: Server): vscode.Disposable[] {
  const panel = new Panel<ToGraph, FromGraph>(context, "graph", receive);
  let subject: Cursor;
  let depth = 2;
  let expanded: string[] = [];
  /** Where a click on a box has put the cursor. The picture holds still for that. */
  let clickedLine: number | undefined;

  function draw(delay = 0): void {
    panel.soon(delay, async (token) => {
      const { result, failure } = await server.request<GraphReport>(
        "hlo.graph",
        { ...subject, depth, expanded, width: WIDEST_FAN },
        token,
      );
      if (!token.isCancellationRequested && (result || failure)) panel.send({ graph: result, failure, depth });
    });
  }

  function centreOn(cursor: Cursor, delay = 0): void {
    if (cursor.uri !== subject?.uri || cursor.position.line !== subject.position.line) expanded = [];
    subject = cursor;
    clickedLine = undefined;
    draw(delay);
  }

  async function receive(message: FromGraph): Promise<void> {
    const { uri } = subject;
    switch (message.kind) {
      case "ready":
        return draw();
      case "depth":
        depth = message.depth;
        return draw();
      case "expand":
        expanded = [...expanded, message.id];
        return draw();
      case "save":
        return save(message.svg, message.name);
      case "centre":
        centreOn({ uri, position: message.position });
    }
    clickedLine = message.position.line;
    await reveal(uri, { start: message.position }, { viewColumn: columnFor(uri, panel.column), preserveFocus: true });
  }

  function follow(editor: vscode.TextEditor | undefined): void {
    const cursor = editor && panel.isOpen ? cursorOf(editor) : undefined;
    if (!cursor || (cursor.uri !== subject.uri && editor?.document.languageId !== "hlo")) return;
    if (cursor.uri !== subject.uri || cursor.position.line !== clickedLine) centreOn(cursor, CURSOR_RESTS_MS);
  }

  return [
    panel,
    vscode.commands.registerCommand("hlo.showGraph", (argument) => {
      const cursor = subjectOf(argument);
      if (!cursor) return;
      panel.open("HLO Graph");
      centreOn(cursor);
    }),
    server.onDidChange(() => panel.isOpen && draw()),
    server.onDidOpen(({ uri }) => panel.isOpen && uri.toString() === subject.uri && draw()),
    vscode.window.onDidChangeActiveTextEditor(follow),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => follow(textEditor)),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (panel.isOpen && document.uri.toString() === subject.uri) draw(CURSOR_RESTS_MS);
    }),
  ];
}

async function save(svg: string, name: string): Promise<void> {
  const folder = vscode.workspace.workspaceFolders?.[0].uri;
  const defaultUri = folder && vscode.Uri.joinPath(folder, `${name.replace(/[^\w.-]/g, "") || "graph"}.svg`);
  const target = await vscode.window.showSaveDialog({ defaultUri, filters: { SVG: ["svg"] } });
  try {
    if (target) await vscode.workspace.fs.writeFile(target, Buffer.from(svg));
  } catch (error) {
    void vscode.window.showErrorMessage(plain(`The graph could not be saved: ${messageOf(error)}`));
  }
}
