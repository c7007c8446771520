// The menu that changes the target and options: in the settings, or in the comment that overrides them.
import * as vscode from "vscode";
import type { Range } from "vscode-languageclient/node";
import { OPTIONS, type Option, type Setting, settingOf, wordFor } from "./options";
import { plain } from "./text";

export const LABELS = {
  layoutSensitive: "layout-sensitive",
  allowMixedPrecision: "mixed precision",
  allowUnboundedDynamism: "unbounded dynamism",
  verify: "verification",
};
const TARGETS = ["auto", "generic", "cpu", "gpu", "tpu"];

/** A word of a `// hlo-lsp:` comment. */
interface Directive {
  word: string;
  range: Range;
}
export type Status = Record<Option | "verify" | "isRecognised", boolean> & { target: string; directives: Directive[] };
type Changes = Map<Setting, string | boolean | undefined>;

export async function chooseOptions(document: vscode.TextDocument | undefined, status?: Status): Promise<void> {
  const version = document?.version;
  const choice = await vscode.window.showQuickPick(choices(status), { title: "HLO: target and options" });
  if (!choice?.changes) return;
  const { changes } = choice;
  const rewrites = (status?.directives ?? []).flatMap((directive) => {
    const setting = settingOf(directive.word);
    return setting && changes.has(setting) ? [{ ...directive, newWord: wordFor(setting, changes.get(setting)) }] : [];
  });
  if (!document || !rewrites.length) return changeSettings(changes);

  const description = rewrites.map(({ word, newWord }) => plain(`${word} → ${newWord ?? "nothing"}`)).join(", ");
  const editComment = { label: "Edit the comment", description };
  const answer = await vscode.window.showQuickPick([editComment, { label: "Change the setting, for other files" }], {
    title: `The comment on line ${rewrites[0].range.start.line + 1} overrides the setting`,
  });
  if (answer !== editComment) return answer && changeSettings(changes);
  if (document.version !== version) {
    void vscode.window.showWarningMessage("The file has changed meanwhile, so its comment was left as it is.");
    return;
  }
  const edit = new vscode.WorkspaceEdit();
  for (const { range, newWord } of rewrites) {
    const { start, end } = range;
    edit.replace(document.uri, new vscode.Range(start.line, start.character, end.line, end.character), newWord ?? "");
  }
  await vscode.workspace.applyEdit(edit);
}

function choices(status?: Status): (vscode.QuickPickItem & { changes?: Changes })[] {
  const settings = vscode.workspace.getConfiguration("hlo");
  const current = status?.isRecognised === false ? status.target : "auto";
  const toggle = (setting: Option | "verify") => {
    const isOn = status?.[setting] ?? settings.get(setting);
    return { label: `Turn ${LABELS[setting]} ${isOn ? "off" : "on"}`, changes: new Map([[setting, !isOn]]) };
  };
  return [
    { label: "Target", kind: vscode.QuickPickItemKind.Separator },
    ...TARGETS.map((target) => ({
      label: target,
      description: target === (status ? current : settings.get("target")) ? "current" : "",
      changes: new Map([["target" as const, target]]),
    })),
    { label: "Options", kind: vscode.QuickPickItemKind.Separator },
    ...OPTIONS.map(toggle),
    toggle("verify"),
    { label: "Leave the options to the target", changes: new Map(OPTIONS.map((option) => [option, undefined])) },
  ];
}

async function changeSettings(changes: Changes): Promise<void> {
  const inWorkspace = vscode.workspace.workspaceFolders !== undefined;
  for (const [setting, value] of changes) {
    await vscode.workspace.getConfiguration("hlo").update(setting, value, !inWorkspace);
  }
}
