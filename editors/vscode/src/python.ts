// Finds a Python that can run the bundled server.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";

export interface Launcher {
  command: string;
  args: string[];
  cwd: string;
}

const CANDIDATES = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const PROBE = "import sys; sys.exit(sys.version_info < (3, 11))";

/** Says what to do, and gives undefined, where there is none. */
export async function findLauncher(context: vscode.ExtensionContext): Promise<Launcher | undefined> {
  const chosen = vscode.workspace.getConfiguration("hlo").get<string>("python");
  // Not the workspace: Windows looks for programs in the current folder first.
  const cwd = context.extensionPath;
  for (const command of chosen ? [chosen] : CANDIDATES) {
    try {
      await promisify(execFile)(command, ["-c", PROBE], { cwd, timeout: 20_000 });
      return { command, args: [context.asAbsolutePath("dist/server/main.py")], cwd };
    } catch {}
  }
  const cause = chosen ? "the setting hlo.python names no such program" : "none was found on PATH";
  const message = `HLO needs Python 3.11 or newer, but ${cause}. Install one, or give its path in hlo.python.`;
  void vscode.window.showErrorMessage(message, "Open Setting").then((choice) => {
    if (choice) void vscode.commands.executeCommand("workbench.action.openSettings", "hlo.python");
  });
  return undefined;
}
