// Lets the user find a Python file that a dump names, and keeps the answer in the setting `hlo.sourceMap`.
import { basename, dirname, win32 } from "node:path";
import * as vscode from "vscode";
import { plain } from "./text";

export async function locate(file: string): Promise<string | undefined> {
  const message = plain(`${file} was not found on this machine or in this workspace.`);
  if (!(await vscode.window.showInformationMessage(message, "Pick the File"))) return undefined;
  const [chosen] = (await vscode.window.showOpenDialog({ title: plain(file), filters: { Python: ["py"] } })) ?? [];
  if (!chosen) return undefined;
  // Windows' rules split at either kind of slash. The file's neighbours have most likely come with it.
  const isSameName = win32.basename(file) === basename(chosen.fsPath) && win32.dirname(file) !== ".";
  const entry = isSameName ? { [win32.dirname(file)]: dirname(chosen.fsPath) } : { [file]: chosen.fsPath };
  const settings = vscode.workspace.getConfiguration("hlo");
  const isGlobal = !vscode.workspace.workspaceFolders;
  await settings.update("sourceMap", { ...settings.get<object>("sourceMap"), ...entry }, isGlobal);
  return chosen.toString();
}
