// Tells HLO by its look, without the server: someone who never opens any never has it started.

const NAME = String.raw`%?[\w.\-]+`;
const MODULE = String.raw`HloModule ${NAME}(?:, ?\w+=|:?[ \t]*$)|ENTRY ${NAME} [({]`;
const OPERATION = String.raw`\](?:\{[^{}\n]{0,200}\})?\)* [a-z][a-z0-9-]*\(`;

/** Enough to start the server for a file in another language. */
export const SIGN_OF_HLO = new RegExp(String.raw`\bHloModule\b|\bENTRY\b.*\{|${OPERATION}`);

const QUOTED = new RegExp(String.raw`${MODULE}| = \(*[a-z]\w*\[[^=\n]{0,400}?${OPERATION}`, "m");
const INSTRUCTION = String.raw`(?:ROOT )?${NAME} = \(*[a-z]\w*\[`;
const COMPUTATION = String.raw`${NAME}(?: \(.*)? \{\s+${INSTRUCTION}`;
const OPENING = new RegExp(String.raw`^(?:HloModule\b|${MODULE}|${COMPUTATION}|${INSTRUCTION}.*${OPERATION})`);
const COMMENTS = /^(?:\s+|\/\/.*|\/\*[\s\S]*?\*\/)*/;
const BESIDE_DUMPS = /(?:^|[./])module_\d+\.[^/]*$/;
const HEAD = 65_536;

/** The language for a text that VS Code takes for plain text: HLO itself, or a log that holds some. */
export function languageOf(path: string, text: string): "hlo" | "log" | undefined {
  const head = text.slice(0, HEAD).replace(COMMENTS, "");
  // XLA's reports quote instructions, but are not there to be checked.
  if (BESIDE_DUMPS.test(path)) return head.startsWith("HloModule") ? "hlo" : undefined;
  if (OPENING.test(head)) return "hlo";
  return QUOTED.test(text) ? "log" : undefined;
}
