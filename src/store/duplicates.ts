import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { pipeline } from "node:stream/promises";

async function digestOf(file: string): Promise<string> {
  const hash = createHash("sha256");
  await pipeline(createReadStream(file), hash);
  return hash.digest("hex");
}

/** The files in their order, each once, by whatever path, link or copy it is named. One that cannot be read stays. */
export async function withoutDuplicates(files: readonly string[]): Promise<string[]> {
  const sizes = new Map<string, number | undefined>();
  for (const file of files) {
    const info = await stat(file).catch(() => undefined);
    sizes.set(file, info?.isFile() ? info.size : undefined);
  }
  const bySize = Map.groupBy(sizes.keys(), (file) => sizes.get(file));
  const firsts = new Map<string, string>();
  for (const [file, size] of sizes) {
    const mayHaveTwin = size !== undefined && bySize.get(size)?.length !== 1;
    const identity = mayHaveTwin ? await digestOf(file).catch(() => file) : file;
    if (!firsts.has(identity)) firsts.set(identity, file);
  }
  return [...firsts.values()];
}
