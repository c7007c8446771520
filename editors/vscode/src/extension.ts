import * as vscode from "vscode";
import { comparisons } from "./comparisons";
import { compiling } from "./compiling";
import { conversion } from "./conversion";
import { watchDocuments } from "./documents";
import { examples } from "./examples";
import { explaining } from "./explaining";
import { extraction } from "./extraction";
import { hloOfLine } from "./hloOfLine";
import { watchLargeFiles } from "./largeFiles";
import { Marks } from "./marks";
import { passCommands } from "./passes";
import { Profiles } from "./profiles";
import { running } from "./running";
import { Server } from "./server";
import { showStatus } from "./status";
import { graphView } from "./views/graph";
import { MemoryView } from "./views/memory";

let serverToStop: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context);
  serverToStop = server;
  const marks = new Marks(server);
  const profiles = new Profiles(server);
  const memoryView = new MemoryView(context, server, marks, profiles);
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
    ...compiling(server),
    ...conversion(server),
    marks,
    profiles,
    memoryView,
    explaining(server, marks),
    ...running(context, server, marks, memoryView),
    ...graphView(context, server),
    ...showStatus(server),
    ...passCommands(server),
    ...watchLargeFiles(context),
    ...watchDocuments(server),
  );
}

export function deactivate(): Promise<void> | undefined {
  return serverToStop?.stop();
}
