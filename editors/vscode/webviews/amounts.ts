// Amounts as the command line writes them. What is unknown is a question mark.

export function byteSize(bytes: number | null): string {
  return scaled(bytes, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"], (n) => n.toFixed(2));
}

export function rounded(number: number | null): string {
  return scaled(number, 1000, ["", "k", "M", "G", "T", "P", "E"], (n) => n.toPrecision(3));
}

export function duration(seconds: number | null): string {
  if (seconds === 0) return "0 s";
  const nanoseconds = seconds && Number((seconds * 1e9).toPrecision(3));
  return scaled(nanoseconds, 1000, [" ns", " µs", " ms", " s"], (n) => n.toPrecision(3));
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

function scaled(number: number | null, step: number, units: string[], digits: (n: number) => string): string {
  if (number === null) return "?";
  let power = 0;
  while (power < units.length - 1 && number >= step ** (power + 1)) power++;
  return `${Number(digits(number / step ** power))}${units[power]}`;
}
