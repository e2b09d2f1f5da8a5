import { visible } from "../events/text.ts";

export const EXIT: Readonly<Record<"ok" | "finding" | "badInput", number>> = { ok: 0, finding: 1, badInput: 2 };

export function print(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${visible(lines.join("\n"))}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

export function warn(message: string): void {
  process.stderr.write(`pi-jev: ${visible(message)}\n`);
}
