/** Notifications turn `[text](command:...)` into a link, and labels turn `$(name)` into an icon. */
export function plain(text: string): string {
  return text.replaceAll("](", "] (").replaceAll("$(", "$ (");
}
