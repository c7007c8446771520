/** Notifications turn `[text](command:...)` into a link, and labels turn `$(name)` into an icon. */
export function plain(text: string): string {
  return text.replaceAll("](", "] (").replaceAll("$(", "$ (");
}

/** The server's messages are clauses, as a command line prints them. */
export function sentence(clause: string): string {
  const text = clause.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1));
  return /[.?!]$/.test(text) ? text : `${text}.`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
