import * as vscode from "vscode";

/** Tells whether the workspace is trusted, and if it is not, says so to the user. */
export function isTrustedTo(deed: string): boolean {
  if (!vscode.workspace.isTrusted) void vscode.window.showWarningMessage(`HLO needs a trusted workspace to ${deed}.`);
  return vscode.workspace.isTrusted;
}
