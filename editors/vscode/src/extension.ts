import * as vscode from "vscode";
import { comparisons } from "./comparisons";
import { conversion } from "./conversion";
import { watchDocuments } from "./documents";
import { examples } from "./examples";
import { extraction } from "./extraction";
import { explaining, FindingsInPython } from "./findings";
import { hloOfLine } from "./hloOfLine";
import { watchLargeFiles } from "./largeFiles";
import { passCommands } from "./passes";
import { profiles } from "./profiles";
import { running } from "./running";
import { Server } from "./server";
import { showStatus } from "./status";
import { graphView } from "./views/graph";
import { memoryView } from "./views/memory";

let serverToStop: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context);
  serverToStop = server;
  const findings = new FindingsInPython();
  context.subscriptions.push(
    server.output,
    vscode.commands.registerCommand("hlo.restart", () => server.restart()),
    vscode.commands.registerCommand("hlo.showOutput", () => server.output.show()),
    vscode.commands.registerCommand("hlo.goToOrigin", () =>
      vscode.commands.executeCommand("editor.action.revealDeclaration"),
    ),
    vscode.workspace.onDidChangeConfiguration((event) => server.reconfigure(event)),
    extraction(server),
    examples(context),
    hloOfLine(context, server),
    ...comparisons(server),
    ...conversion(server),
    findings,
    explaining(server, findings),
    ...running(context, server),
    ...profiles(server),
    ...graphView(context, server),
    ...memoryView(context, server, findings),
    ...showStatus(server),
    ...passCommands(server),
    ...watchLargeFiles(context),
    ...watchDocuments(server),
  );
}

export function deactivate(): Promise<void> | undefined {
  return serverToStop?.stop();
}
