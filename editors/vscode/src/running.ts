// Runs a Python file through `hlo-lsp run` in a terminal, and opens the module that it explains.
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import type { ExplainReport } from "../webviews/reports";
import { editorCommand, reveal } from "./editors";
import { summarize } from "./findings";
import { findLauncher } from "./launcher";
import type { Server } from "./server";

/** The part of the Python extension's API that names the chosen interpreter. */
interface PythonExtension {
  environments: { getActiveEnvironmentPath(file: vscode.Uri): { path: string } };
}

export function running(context: vscode.ExtensionContext, server: Server): vscode.Disposable[] {
  async function run({ document }: vscode.TextEditor): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      return void vscode.window.showWarningMessage("Run and Explain runs the file, so it needs a trusted workspace.");
    }
    if (document.isUntitled || (document.isDirty && !(await document.save()))) return;
    if (!(await server.client())) return server.showTrouble();
    const { command, args } = await findLauncher(context);
    const script = document.uri.fsPath;
    const folder = vscode.workspace.getWorkspaceFolder(document.uri);
    const dump = await mkdtemp(join(tmpdir(), "hlo-dump-"));
    const python = (await chosenPython(document.uri)) || command;
    const execution = new vscode.ProcessExecution(command, [...args, "run", "--dump", dump, "--", python, script], {
      cwd: folder?.uri.fsPath ?? dirname(script),
    });
    const scope = folder ?? vscode.TaskScope.Workspace;
    await vscode.tasks.executeTask(new vscode.Task({ type: "hlo", dump }, scope, basename(script), "HLO", execution));
  }

  /** Where nothing was compiled, the terminal has said so. */
  async function show(dump: string): Promise<void> {
    const argument = { uri: vscode.Uri.file(dump).toString() };
    const { result: report } = await server.request<ExplainReport>("hlo.explain", argument);
    if (!report?.verdict) return;
    const [error] = report.errors;
    const uri = vscode.Uri.file(error?.path ?? report.path).toString();
    const position = { line: (error?.line ?? 1) - 1, character: (error?.column ?? 1) - 1 };
    await reveal(uri, { start: position }, { preview: false });
    if (report.conclusions.length || error) summarize(report);
    if (!error) await vscode.commands.executeCommand("hlo.showMemory", { uri, position });
  }

  return [
    editorCommand("hlo.runAndExplain", run),
    vscode.tasks.onDidEndTaskProcess(({ execution: { task } }) => {
      if (task.definition.type === "hlo") void show(task.definition.dump);
    }),
  ];
}

async function chosenPython(script: vscode.Uri): Promise<string | undefined> {
  const extension = await vscode.extensions.getExtension<PythonExtension>("ms-python.python")?.activate();
  const chosen = extension?.environments.getActiveEnvironmentPath(script).path;
  // Where nothing is chosen, the extension gives its default, which is no path.
  return chosen && chosen !== "python" ? chosen : vscode.workspace.getConfiguration("hlo").get("jaxPython");
}
