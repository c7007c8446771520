// The settings that a flag of `hlo-lsp check` and a word of a `// hlo-lsp:` comment can stand for.

export const OPTIONS = ["layoutSensitive", "allowMixedPrecision", "allowUnboundedDynamism"] as const;
export const SETTINGS = ["target", ...OPTIONS, "verify"] as const;

export type Option = (typeof OPTIONS)[number];
export type Setting = (typeof SETTINGS)[number];

/** Such as `target=tpu` or `no-layout-sensitive`. There is none for an option that is left to the target. */
export function wordFor(setting: Setting, value: unknown): string | undefined {
  if (setting === "target") return `target=${value}`;
  if (typeof value !== "boolean") return undefined;
  const flag = setting.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  return value ? flag : `no-${flag}`;
}

export function settingOf(word: string): Setting | undefined {
  if (word.startsWith("target=")) return "target";
  return SETTINGS.find((setting) => word === wordFor(setting, true) || word === wordFor(setting, false));
}
