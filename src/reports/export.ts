import { chmodSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Throws unless a page or an export can go there. A log is never the place: `--html logs/*.jsonl` is an easy slip. */
export function checkExport(file: string): void {
  if (/\.jsonl$/i.test(file))
    throw new Error(`${file} is named like a log or a session, and is not written to. Name another file.`);
  if (/[\\/]$/.test(file) || statSync(file, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`${file} is a folder. Name a file in it, such as ${join(file, "report.html")}.`);
}

export function saveExport(file: string, content: string): void {
  checkExport(file);
  mkdirSync(dirname(file), { recursive: true });
  if (statSync(file, { throwIfNoEntry: false })?.isFile()) chmodSync(file, 0o600);
  writeFileSync(file, content, { mode: 0o600 });
}
