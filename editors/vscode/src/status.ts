// The status bar's entry: the target and options in force, and a menu to change them.
import * as vscode from "vscode";
import type { Server } from "./server";
import { plain } from "./text";

const OPTIONS = {
  layoutSensitive: "layout-sensitive",
  allowMixedPrecision: "mixed precision",
  allowUnboundedDynamism: "unbounded dynamism",
} as const;
const TARGETS = ["auto", "generic", "cpu", "gpu", "tpu"];

type Option = keyof typeof OPTIONS;
type Status = Record<Option | "verify" | "isRecognised", boolean> & { target: string };
type Choice = vscode.QuickPickItem & { changes?: Record<string, unknown> };

export function showStatus(server: Server): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 100);
  item.name = "HLO target";
  item.command = "hlo.chooseOptions";
  item.tooltip = "The target and options that this HLO is verified with. Click to change them.";

  async function update(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const status = server.isWanted ? await statusOf(server, editor) : undefined;
    if (editor !== vscode.window.activeTextEditor) return;
    if (!status) return item.hide();
    const options = optionNames().filter((option) => status[option]);
    const words = status.verify ? options.map((option) => OPTIONS[option]) : ["not verified"];
    item.text = `HLO: ${[plain(status.target), ...words].join(", ")}`;
    item.show();
  }

  return [
    item,
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      const active = vscode.window.activeTextEditor?.document.uri.toString();
      if (uris.some((uri) => uri.toString() === active)) void update();
    }),
    vscode.commands.registerCommand("hlo.chooseOptions", async () => {
      await choose(await statusOf(server, vscode.window.activeTextEditor));
      await update();
    }),
  ];
}

async function statusOf(server: Server, editor: vscode.TextEditor | undefined): Promise<Status | undefined> {
  const client = editor && (await server.client());
  if (!client) return undefined;
  const textDocument = client.code2ProtocolConverter.asTextDocumentIdentifier(editor.document);
  return client.sendRequest<Status | undefined>("hlo/status", { textDocument }).catch(() => undefined);
}

async function choose(status: Status | undefined): Promise<void> {
  const settings = vscode.workspace.getConfiguration("hlo");
  const toggle = (key: Option | "verify", words: string): Choice => {
    const isOn = status?.[key] ?? settings.get(key);
    return { label: `Turn ${words} ${isOn ? "off" : "on"}`, changes: { [key]: !isOn } };
  };
  const choices: Choice[] = [
    { label: "Target", kind: vscode.QuickPickItemKind.Separator },
    ...TARGETS.map((target) => ({
      label: target,
      description: target === settings.get("target") ? "current" : "",
      changes: { target },
    })),
    { label: "Options", kind: vscode.QuickPickItemKind.Separator },
    ...optionNames().map((option) => toggle(option, OPTIONS[option])),
    toggle("verify", "verification"),
    { label: "Leave the options to the target", changes: Object.fromEntries(optionNames().map((o) => [o, undefined])) },
  ];
  const placeHolder = "A '// hlo-lsp:' comment in the file overrides these settings";
  const choice = await vscode.window.showQuickPick(choices, { title: "HLO: target and options", placeHolder });
  const inWorkspace = vscode.workspace.workspaceFolders !== undefined;
  for (const [key, value] of Object.entries(choice?.changes ?? {})) {
    await settings.update(key, value, !inWorkspace);
  }
}

function optionNames(): Option[] {
  return Object.keys(OPTIONS) as Option[];
}
