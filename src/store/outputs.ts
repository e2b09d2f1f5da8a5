import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

export const OUTPUT_FILE: RegExp = /^[0-9a-f]{10}\.txt$/;

export interface OutputPlace {
  id: string;
  path: string;
}

/** Names a saved output before it exists, since the text that points to it is measured first. */
export function newOutputPlace(folder: string): OutputPlace {
  const id = randomBytes(5).toString("hex");
  return { id, path: join(folder, `${id}.txt`) };
}

/** `redacted` must have been through the redactor. */
export async function saveOutput({ path }: OutputPlace, redacted: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(path, redacted, { mode: 0o600, flag: "wx" });
}
