// From a line of Python to the instructions that it made.
import * as vscode from "vscode";
import type { Range } from "vscode-languageclient/node";
import { type Cursor, columnFor, cursorOf, editorCommand, reveal } from "./editors";
import type { Server } from "./server";
import { plain } from "./text";

const FOLDER_KEY = "dumpFolder";
const MOST_LISTED = 500;

interface Found {
  uri: string;
  module: string | null;
  total: number;
  instructions: {
    name: string;
    opcode: string;
    shape: string | null;
    range: Range;
    isDirect: boolean;
    fusion: string | null;
  }[];
}
type Item = vscode.QuickPickItem & { uri?: string; range?: Range };

export function rememberFolder({ workspaceState }: vscode.ExtensionContext, folder?: string): Thenable<void> {
  return workspaceState.update(FOLDER_KEY, folder);
}

export function hloOfLine(context: vscode.ExtensionContext, server: Server): vscode.Disposable {
  const search = (cursor: Cursor, within?: string) =>
    server.ask<Found[]>("hlo.instructionsFrom", { ...cursor, within, top: MOST_LISTED });

  /** A folder is remembered only once it has turned out to hold dumps. */
  async function inFolder(cursor: Cursor, folder?: string): Promise<Found[] | null | undefined> {
    const within = folder ?? (await chooseFolder());
    const found = within ? await search(cursor, within) : undefined;
    if (within) await rememberFolder(context, found ? within : undefined);
    return found;
  }

  async function show(editor: vscode.TextEditor): Promise<void> {
    const cursor = cursorOf(editor);
    let found = await search(cursor);
    const remembered = context.workspaceState.get<string>(FOLDER_KEY);
    if (found && !found.some((module) => module.total) && (remembered || !found.length)) {
      found = await inFolder(cursor, remembered);
    }
    while (found) {
      const items = found.flatMap(itemsOf);
      const line = `line ${cursor.position.line + 1}`;
      const lack = found.length ? `No instruction comes from ${line}` : "No module there names this file";
      const choice = await vscode.window.showQuickPick<Item>([...items, { label: "Search another dump folder…" }], {
        title: items.length ? `The HLO of ${line}` : lack,
        matchOnDescription: true,
      });
      if (choice?.uri) await reveal(choice.uri, choice.range, { viewColumn: columnFor(choice.uri, editor.viewColumn) });
      found = choice && !choice.uri ? await inFolder(cursor) : undefined;
    }
  }

  return editorCommand("hlo.showHloOfLine", show);
}

async function chooseFolder(): Promise<string | undefined> {
  const options = { title: "The folder that --xla_dump_to named", canSelectFolders: true, canSelectFiles: false };
  return (await vscode.window.showOpenDialog(options))?.[0].toString();
}

function itemsOf({ uri, module, total, instructions }: Found): Item[] {
  const part = total > instructions.length ? `, ${instructions.length} of ${total}` : "";
  const items = instructions.map(({ name, opcode, shape, range, isDirect, fusion }) => {
    const remarks = [
      `${shape ?? "?"} ${opcode}`,
      fusion && `in %${fusion}`,
      !isDirect && "in a function that it calls",
    ];
    return { label: plain(`%${name}`), description: plain(remarks.filter(Boolean).join(" · ")), uri, range };
  });
  const name = vscode.Uri.parse(uri).path.split("/").at(-1) ?? "";
  const file = module && !name.includes(module) ? `${module} in ${name}` : name;
  const heading = { label: plain(`${file}${part}`), kind: vscode.QuickPickItemKind.Separator };
  return items.length ? [heading, ...items] : [];
}
