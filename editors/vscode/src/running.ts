// Runs a Python file through `hlo-lsp run` in a terminal, and shows what it explains in place of the run before.
import { mkdtemp, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import type { ExplainReport } from "../webviews/reports";
import { columnFor, editorCommand, reveal } from "./editors";
import { summarize } from "./explaining";
import { rememberFolder } from "./hloOfLine";
import { programOf, thisMachine } from "./interpreters";
import { findLauncher, openSetting } from "./launcher";
import type { Marks } from "./marks";
import { refusalsIn } from "./refusals";
import type { Server } from "./server";
import { plain } from "./text";
import { isTrustedTo } from "./trust";
import type { MemoryView, Run } from "./views/memory";

/** The part of the Python extension's API that names the chosen interpreter. */
interface PythonExtension {
  environments: { getActiveEnvironmentPath(file: vscode.Uri): { path: string } };
}
interface Started {
  script: string;
  python: string;
  isExtensionsChoice: boolean;
  /** The user may go on editing while it runs. These are the saved Python files that were open at its start. */
  texts: Map<string, string>;
}

export function running(
  context: vscode.ExtensionContext,
  server: Server,
  marks: Marks,
  view: MemoryView,
): vscode.Disposable[] {
  const started = new Map<string, Started>();
  let last: Run | undefined;

  async function run({ document }: vscode.TextEditor): Promise<void> {
    if (!isTrustedTo("run this file")) return;
    if (document.isUntitled || (document.isDirty && !(await document.save()))) return;
    if (!(await server.client())) return server.showTrouble();
    const { command, args } = await findLauncher(context);
    const script = document.uri.fsPath;
    const folder = vscode.workspace.getWorkspaceFolder(document.uri);
    const cwd = folder?.uri.fsPath ?? dirname(script);
    const dump = await mkdtemp(join(tmpdir(), "hlo-dump-"));
    const chosen = await extensionsChoice(document.uri);
    const named = vscode.workspace.getConfiguration("hlo").get<string>("jaxPython") || process.env.HLO_LSP_JAX_PYTHON;
    const python = await programOf(chosen || named || command, thisMachine(cwd));
    const saved = vscode.workspace.textDocuments.filter((each) => each.languageId === "python" && !each.isDirty);
    const texts = new Map(saved.map((each) => [each.uri.toString(), each.getText()]));
    started.set(dump, { script, python, isExtensionsChoice: Boolean(chosen), texts });
    const execution = new vscode.ProcessExecution(command, [...args, "run", "--dump", dump, "--", python, script], {
      cwd,
    });
    const scope = folder ?? vscode.TaskScope.Workspace;
    await vscode.tasks.executeTask(new vscode.Task({ type: "hlo", dump }, scope, basename(script), "HLO", execution));
  }

  /** Where nothing was compiled, the terminal has said so. */
  async function show(dump: string, { script, texts }: Started, hasFailed: boolean): Promise<void> {
    const uri = vscode.Uri.file(dump).toString();
    const { result: report } = await server.request<ExplainReport>("hlo.explain", { uri, snapshot: uri });
    if (!report?.verdict) return markAsOld();
    const before = last?.script === script ? last.report : undefined;
    const isRefused = report.errors.length > 0 || (hasFailed && report.neededBytes === null);
    // A script that fails early has often compiled a few small operations, which are no answer.
    const hasNews = isRefused || report.findings.length || report.fits === false;
    if (hasFailed && !hasNews && before && before.module !== report.module) return markAsOld();

    if (last) await closeTabsIn(last.uri);
    last = { uri, script, report, before };
    await rememberFolder(context, uri);
    if (isRefused) view.close();
    marks.clear(uri, texts);
    return isRefused ? showRefusal(last) : view.showRun(last);
  }

  /** Opens the dump beside the Python, where Reduce and the commands for passes can take it. */
  async function showRefusal({ uri, report }: Run): Promise<void> {
    summarize(report);
    await marks.show(uri, refusalsIn(report));
    const python = marks.chief();
    if (python) await reveal(python.uri.toString(), python.range, { viewColumn: columnFor(python.uri.toString()) });
    const { path, line, column } = report.errors[0] ?? { path: report.path, line: 1, column: 1 };
    const options = { preview: false, viewColumn: vscode.ViewColumn.Beside };
    await reveal(vscode.Uri.file(path).toString(), { start: { line: line - 1, character: column - 1 } }, options);
  }

  function markAsOld(): void {
    if (!last) return;
    marks.markAsOld(last.uri);
    view.markAsOld();
  }

  return [
    editorCommand("hlo.runAndExplain", run),
    vscode.tasks.onDidEndTaskProcess(({ execution, exitCode }) => {
      const { dump } = execution.task.definition;
      const ended = started.get(dump);
      if (!ended) return;
      started.delete(dump);
      if (exitCode) void tellOfMissingPackage(dump, ended);
      void show(dump, ended, exitCode !== 0);
    }),
  ];
}

async function extensionsChoice(script: vscode.Uri): Promise<string | undefined> {
  const extension = await vscode.extensions.getExtension<PythonExtension>("ms-python.python")?.activate();
  const chosen = extension?.environments.getActiveEnvironmentPath(script).path;
  // Where nothing is chosen, the extension gives its default, which is no path.
  return chosen === "python" ? undefined : chosen;
}

async function tellOfMissingPackage(dump: string, { python, isExtensionsChoice }: Started): Promise<void> {
  const messages = await readFile(join(dump, "program.stderr"), "utf8").catch(() => "");
  const missing = /No module named '[\w.]+'/.exec(messages.slice(-500));
  if (!missing) return;
  const [remedy, action, act] = isExtensionsChoice
    ? [
        "The Python extension chose it, and its choice comes before hlo.jaxPython.",
        "Select Interpreter",
        () => vscode.commands.executeCommand("python.setInterpreter"),
      ]
    : ["The setting hlo.jaxPython names the Python to use.", "Open Setting", () => openSetting("hlo.jaxPython")];
  if (await vscode.window.showWarningMessage(plain(`${missing[0]} in ${python}. ${remedy}`), action)) await act();
}

/** A dump that the user has edited stays. */
async function closeTabsIn(folder: string): Promise<void> {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const isInside = ({ input }: vscode.Tab) =>
    input instanceof vscode.TabInputText && input.uri.toString().startsWith(`${folder}/`);
  await vscode.window.tabGroups.close(tabs.filter((tab) => isInside(tab) && !tab.isDirty));
}
