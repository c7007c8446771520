// Commands for dump folders. The server does the work; this shows the results.
import * as vscode from "vscode";
import type { Range } from "vscode-languageclient/node";
import { activeCursor, type Cursor, cursorCommand, openDocument, reveal } from "./editors";
import type { Server } from "./server";
import { plain } from "./text";

interface Stop {
  uri: string;
  range: Range;
  pass: string;
  name?: string;
  change?: string;
  message?: string;
  note?: string;
}

export function passCommands(server: Server): vscode.Disposable[] {
  let stepping: Promise<unknown> = Promise.resolve();

  /** A click starts from where the one before it has arrived. */
  function step(direction: number): Promise<unknown> {
    const next = async () => {
      const cursor = activeCursor();
      const stop = cursor && (await server.ask<Stop>("hlo.passes.step", { ...cursor, direction }));
      if (stop === null) inform(`This is the ${direction > 0 ? "last" : "first"} dump of its module.`);
      await visit(stop ?? undefined);
    };
    stepping = stepping.then(next, next);
    return stepping;
  }

  async function showHistory(cursor: Cursor): Promise<void> {
    const stops = await server.ask<Stop[]>("hlo.passes.history", { ...cursor, show: false });
    if (!stops) return;
    if (!stops.length) return inform("No dump defines this operand.");
    const document = openDocument(cursor.uri);
    const user = /([\w.-]+)\s+=/.exec(document?.lineAt(cursor.position.line).text ?? "")?.[1];
    const isOperand = user !== undefined && user !== stops[0].name;
    const items: (vscode.QuickPickItem & { stop?: Stop })[] = [
      ...stops.map((stop) => ({ label: plain(stop.pass), detail: plain(stop.change ?? ""), stop })),
      ...(isOperand ? [{ label: `Show the history of %${user} instead` }] : []),
    ];
    const title = plain(`The history of %${stops[0].name}${isOperand ? `, an operand of %${user}` : ""}`);
    const choice = await vscode.window.showQuickPick(items, { title });
    if (choice && !choice.stop) return showHistory({ ...cursor, position: { ...cursor.position, character: 0 } });
    await visit(choice?.stop);
  }

  async function firstInvalidPass(cursor: Cursor): Promise<void> {
    const stop = await server.ask<Stop>("hlo.passes.firstInvalid", cursor);
    if (stop === null) inform("This module is valid after every pass.");
    if (stop) inform(`${stop.pass}: ${stop.message}`);
    await visit(stop ?? undefined);
  }

  server.present("hlo.passes.history", showHistory);
  return [
    vscode.commands.registerCommand("hlo.nextPass", () => step(1)),
    vscode.commands.registerCommand("hlo.previousPass", () => step(-1)),
    cursorCommand("hlo.showHistory", showHistory),
    cursorCommand("hlo.firstInvalidPass", firstInvalidPass),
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
