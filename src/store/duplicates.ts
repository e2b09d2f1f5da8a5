import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream/promises";

async function digestOf(file: string): Promise<string> {
  // Reading a pipe would use up what it holds.
  if (!(await stat(file)).isFile()) return file;
  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash);
  return hash.digest("hex");
}

/** The files in their order, each once, by whatever path, link or copy it is named. One that cannot be read stays. */
export async function withoutDuplicates(files: readonly string[]): Promise<string[]> {
  const firsts = new Map<string, string>();
  for (const file of files) {
    const identity = await digestOf(file).catch(() => file);
    if (!firsts.has(identity)) firsts.set(identity, file);
  }
  return [...firsts.values()];
}
