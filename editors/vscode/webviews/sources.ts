// The line of Python that stands for a source.
import type { Frame, Source } from "./reports";

const IN_LIBRARY = /(?:^|[/\\])(?:site|dist)-packages[/\\]/;

/** The innermost frame of the user's own, or else the innermost. */
export function frameOf(source: Source | null): Frame | undefined {
  return source?.stack.find(({ file }) => !IN_LIBRARY.test(file)) ?? source?.stack[0];
}
