// What a run has gained over the one before it.
import { byteSize } from "../webviews/amounts";
import type { ExplainReport } from "../webviews/reports";

type Answer = Pick<ExplainReport, "module" | "neededBytes"> & { findings: { code: string }[] };

/** Returns a sentence such as "It needed 48.3 MiB in the run before, now 29 MiB; could-donate is gone." */
export function gainOf(before: Answer, now: Answer): string | undefined {
  if (before.module !== now.module || before.neededBytes === null || now.neededBytes === null) return undefined;
  const [old, needed] = [byteSize(before.neededBytes), byteSize(now.neededBytes)];
  const onlyIn = (one: Answer, other: Answer) =>
    new Set(one.findings.map(({ code }) => code).filter((code) => other.findings.every((each) => each.code !== code)));
  const clauses = [
    `It needed ${old} in the run before, ${old === needed ? "as it does now" : `now ${needed}`}`,
    ...[...onlyIn(before, now)].map((code) => `${code} is gone`),
    ...[...onlyIn(now, before)].map((code) => `${code} is new`),
  ];
  return `${clauses.join("; ")}.`;
}
