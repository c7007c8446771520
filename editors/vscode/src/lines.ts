// Follows a line of Python from the text that was compiled to the text as it is now.

export function linesOf(text: string): string[] {
  return text.split(/\r\n|\r|\n/).map((line) => line.trim());
}

/** Returns where a line is now, counted from 0, or nothing if it has been changed or cannot be told from a twin. */
export function lineNow(line: number, compiled: string[], now: string[]): number | undefined {
  const twinsIn = (lines: string[]) => [...lines.keys()].filter((n) => lines[n] === compiled[line]);
  const [before, after] = [twinsIn(compiled), twinsIn(now)];
  return before.length === after.length ? after[before.indexOf(line)] : undefined;
}
