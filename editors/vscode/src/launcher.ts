// How the bundled hlo-lsp is run.
import * as vscode from "vscode";
import { findPython, thisMachine } from "./interpreters";

export interface Launcher {
  command: string;
  args: string[];
  cwd: string;
}

/** Rejects with `NoPython`. */
export async function findLauncher(context: vscode.ExtensionContext): Promise<Launcher> {
  const setting = vscode.workspace.getConfiguration("hlo").get("python");
  // Not the workspace: Windows looks for programs in the current folder first.
  const cwd = context.extensionPath;
  const command = await findPython(String(setting ?? ""), thisMachine(cwd));
  return { command, args: [context.asAbsolutePath("dist/server/main.py")], cwd };
}

/** In a remote window the setting belongs to the remote machine, and the user's settings do not list it. */
export function openSetting(query: string): Thenable<unknown> {
  const command = vscode.env.remoteName ? "workbench.action.openRemoteSettings" : "workbench.action.openSettings";
  return vscode.commands.executeCommand(command, { query });
}
