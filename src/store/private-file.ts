import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

export function makePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
}

/** Writes a file that only its owner can read, whole or not at all, since two Pi processes share these folders. */
export function writePrivateFile(file: string, content: string): void {
  makePrivateFolder(dirname(file));
  const draft = `${file}.${randomUUID()}.tmp`;
  writeFileSync(draft, content, { mode: 0o600 });
  renameSync(draft, file);
}

/** The text of a file that can be done without. Undefined after any fault. */
export function readIfAble(file: string): string | undefined {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return undefined;
  }
}

/** Writes such a file. */
export function writeIfAble(file: string, content: string): void {
  try {
    writePrivateFile(file, content);
  } catch {
    // The worst outcome is a question asked again, or a notice shown twice.
  }
}
