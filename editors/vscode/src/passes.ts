// Commands for dump folders. The server does the work; this shows the results.
import * as vscode from "vscode";
import type { Range } from "vscode-languageclient/node";
import { type Cursor, cursorOf, editorCommand, reveal } from "./editors";
import type { Server } from "./server";
import { plain } from "./text";

interface Stop {
  uri: string;
  range: Range;
  pass: string;
  change?: string;
  message?: string;
  note?: string;
}

export function passCommands(server: Server): vscode.Disposable[] {
  async function step(cursor: Cursor, direction: number): Promise<Stop | undefined> {
    const stop = await server.ask<Stop>("hlo.passes.step", { ...cursor, direction });
    if (stop === null) inform(`This is the ${direction > 0 ? "last" : "first"} dump of its module.`);
    return stop ?? undefined;
  }

  async function showHistory(cursor: Cursor): Promise<void> {
    const stops = await server.ask<Stop[]>("hlo.passes.history", { ...cursor, show: false });
    const items = stops?.map((stop) => ({ label: plain(stop.pass), detail: plain(stop.change ?? ""), stop }));
    if (items) await visit((await vscode.window.showQuickPick(items, { title: "HLO: instruction history" }))?.stop);
  }

  async function firstInvalidPass(cursor: Cursor): Promise<void> {
    const stop = await server.ask<Stop>("hlo.passes.firstInvalid", cursor);
    if (stop === null) inform("This module is valid after every pass.");
    if (stop) inform(`${stop.pass}: ${stop.message}`);
    await visit(stop ?? undefined);
  }

  server.present("hlo.passes.history", showHistory);
  return [
    editorCommand("hlo.nextPass", async (editor) => visit(await step(cursorOf(editor), 1))),
    editorCommand("hlo.previousPass", async (editor) => visit(await step(cursorOf(editor), -1))),
    editorCommand("hlo.showHistory", (editor) => showHistory(cursorOf(editor))),
    editorCommand("hlo.firstInvalidPass", (editor) => firstInvalidPass(cursorOf(editor))),
  ];
}

async function visit(stop: Stop | undefined): Promise<void> {
  if (!stop) return;
  await reveal(stop.uri, stop.range);
  vscode.window.setStatusBarMessage(plain(stop.pass), 5000);
  if (stop.note) inform(`${stop.note}.`);
}

function inform(message: string): void {
  void vscode.window.showInformationMessage(plain(message));
}
