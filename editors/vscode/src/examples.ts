// Opens the examples that come with the extension, for the walkthrough.
import * as vscode from "vscode";
import { copyMissing } from "./copies";
import { reveal } from "./editors";

const EXAMPLES = {
  faults: { label: "A module with several faults", file: "several-faults.hlo", view: undefined },
  memory: { label: "A program that runs out of memory", file: "neighbours.hlo", view: "hlo.showMemory" },
  graph: { label: "Its graph", file: "neighbours.hlo", view: "hlo.showGraph" },
};

export function examples(context: vscode.ExtensionContext): vscode.Disposable {
  return vscode.commands.registerCommand("hlo.openExample", async (name?: keyof typeof EXAMPLES) => {
    const example = (name && EXAMPLES[name]) || (await vscode.window.showQuickPick(Object.values(EXAMPLES)));
    if (!example) return;
    // It ticks its own step of the walkthrough, where the command alone would tick all three.
    void vscode.commands.executeCommand("setContext", "hlo.lastExample", name);
    // Copies, so that the user can edit them.
    const folder = vscode.Uri.file(vscode.Uri.joinPath(context.globalStorageUri, "examples").fsPath);
    await copyMissing(context.asAbsolutePath("dist/examples"), folder.fsPath);
    const uri = vscode.Uri.joinPath(folder, example.file).toString();
    await reveal(uri);
    if (example.view) await vscode.commands.executeCommand(example.view, { uri, position: { line: 0, character: 0 } });
  });
}
