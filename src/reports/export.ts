import { chmodSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Writes a page or an export. A log is never the place: `--html logs/*.jsonl` is an easy slip. */
export function saveExport(file: string, content: string): void {
  if (/\.jsonl$/i.test(file)) throw new Error(`${file} is named like a log, and is not written to. Name another file.`);
  mkdirSync(dirname(file), { recursive: true });
  if (statSync(file, { throwIfNoEntry: false })?.isFile()) chmodSync(file, 0o600);
  writeFileSync(file, content, { mode: 0o600 });
}
