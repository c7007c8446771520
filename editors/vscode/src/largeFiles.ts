// VS Code sends extensions no file over 50 MB. Such a file can still be checked from disk.
import { execFile } from "node:child_process";
import * as vscode from "vscode";
import { activeFile } from "./editors";
import { findLauncher } from "./launcher";
import { SETTINGS, wordFor } from "./options";
import { messageOf, plain } from "./text";

const SYNC_LIMIT = 50 * 1024 * 1024;
const HLO_NAME = /\.hlo(txt|\.\w+)?$|module_\d+\..*\.txt$/;
const SEVERITIES = ["error", "warning", "information", "hint"];

interface Place {
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  message: string;
}
type Report = Place & { severity: string; code: string; related: Place[] };

export function watchLargeFiles(context: vscode.ExtensionContext): vscode.Disposable[] {
  const problems = vscode.languages.createDiagnosticCollection("hlo-from-disk");
  const told = new Set<string>();

  async function checkFromDisk(uri = activeFile()): Promise<void> {
    const reports = uri && (await runCheck(context, uri));
    if (!uri || !reports) return;
    problems.set(uri, diagnosticsOf(uri, reports));
    if (reports.length) await vscode.commands.executeCommand("workbench.actions.view.problems");
    else void vscode.window.showInformationMessage("HLO: the file on disk has no problems.");
  }

  async function offer(): Promise<void> {
    const uri = activeFile();
    const isTooLarge = uri !== undefined && (await sizeOf(uri)) > SYNC_LIMIT;
    void vscode.commands.executeCommand("setContext", "hlo.isTooLarge", isTooLarge);
    if (!isTooLarge || !HLO_NAME.test(uri.path) || told.has(uri.toString())) return;
    told.add(uri.toString());
    const message = "VS Code sends no file over 50 MB to extensions, so this one gets no live errors or hover.";
    if (await vscode.window.showWarningMessage(message, "Check from Disk")) await checkFromDisk(uri);
  }

  void offer();
  return [
    problems,
    vscode.commands.registerCommand("hlo.checkFromDisk", () => checkFromDisk()),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const { input } of closed) {
        if (!(input instanceof vscode.TabInputText)) continue;
        problems.delete(input.uri);
        told.delete(input.uri.toString());
      }
      void offer();
    }),
  ];
}

function sizeOf(uri: vscode.Uri): Thenable<number> {
  return vscode.workspace.fs.stat(uri).then(
    (stat) => stat.size,
    () => 0,
  );
}

async function runCheck(context: vscode.ExtensionContext, uri: vscode.Uri): Promise<Report[] | undefined> {
  const launcher = await findLauncher(context).catch(
    (error) => void vscode.window.showErrorMessage(plain(messageOf(error))),
  );
  if (!launcher) return undefined;
  const args = [...launcher.args, "check", "--format=json", "--exit-zero", ...flags(), "--", uri.fsPath];
  const progress = { location: vscode.ProgressLocation.Notification, title: "Checking HLO", cancellable: true };
  return vscode.window.withProgress(
    progress,
    (_, token) =>
      new Promise((resolve) => {
        const options = { cwd: launcher.cwd, maxBuffer: 2 ** 28 };
        const child = execFile(launcher.command, args, options, (error, stdout, stderr) => {
          if (error && !token.isCancellationRequested)
            void vscode.window.showErrorMessage(plain(stderr || error.message));
          resolve(error ? undefined : JSON.parse(stdout));
        });
        token.onCancellationRequested(() => child.kill());
      }),
  );
}

function flags(): string[] {
  const settings = vscode.workspace.getConfiguration("hlo");
  const words = SETTINGS.flatMap((setting) => wordFor(setting, settings.get(setting)) ?? []);
  // `check` verifies unless told not to, and has no flag to say so.
  return [...words.filter((word) => word !== "verify"), `max-diagnostics=${settings.get("maxDiagnostics")}`].map(
    (word) => `--${word}`,
  );
}

function diagnosticsOf(uri: vscode.Uri, reports: Report[]): vscode.Diagnostic[] {
  const grades = vscode.workspace.getConfiguration("hlo").get<Record<string, string>>("rules") ?? {};
  const rangeOf = (place: Place) =>
    new vscode.Range(place.line - 1, place.column - 1, place.endLine - 1, place.endColumn - 1);
  return reports.flatMap((report) => {
    const severity = SEVERITIES.indexOf(grades[report.code] ?? report.severity);
    if (severity < 0) return [];
    const diagnostic = new vscode.Diagnostic(rangeOf(report), report.message, severity);
    diagnostic.code = report.code;
    diagnostic.source = "hlo-lsp";
    diagnostic.relatedInformation = report.related.map(
      (place) => new vscode.DiagnosticRelatedInformation(new vscode.Location(uri, rangeOf(place)), place.message),
    );
    return [diagnostic];
  });
}
