// A finding as it reads on its line of Python.
import type { Finding } from "./reports";

/** Returns a finding's message without the line of Python that it starts with. */
export function messageAtItsLine({ message, source }: Pick<Finding, "message" | "source">): string {
  const place = source?.frame && `${source.frame.file}:${source.frame.line}`;
  return place && message.startsWith(place) ? message.slice(place.length).replace(/^.*?: /, "") : message;
}
