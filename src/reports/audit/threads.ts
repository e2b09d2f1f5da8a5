// No session depends on another, so a large audit plays several at once.
import { stat } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { Readable } from "node:stream";
import { LIMITS } from "../../policy/limits.ts";
import type { Audited, Terms } from "./session.ts";

/** A thread takes about as long to load and warm up as this much takes to audit. */
const BYTES_A_THREAD = 2 * 1024 * 1024;
/** For each thread, how many sessions may be done or queued while a long one holds up the order. */
const AHEAD = 16;

/** How many threads these files are worth. */
export async function threadsFor(files: readonly string[]): Promise<number> {
  let bytes = 0;
  for (const file of files) bytes += (await stat(file).catch(() => undefined))?.size ?? 0;
  return Math.min(Math.floor(bytes / BYTES_A_THREAD), files.length, availableParallelism(), LIMITS.auditThreads);
}

/** In the order of the files. A thread gets a copy of the terms, without their functions. */
export async function* auditInThreads(
  files: readonly string[],
  terms: Terms,
  threads: number,
): AsyncGenerator<Audited> {
  const { Piscina } = await import("piscina");
  const { config, spec, names, estimateFor } = terms;
  const { place, env, session } = terms.host;
  const piscina = new Piscina({
    filename: new URL("./thread.mjs", import.meta.url).href,
    workerData: { config, spec, names, estimateFor, host: { place, env, session } } satisfies Terms,
    minThreads: threads,
    maxThreads: threads,
    recordTiming: false,
  });
  const sessions = Readable.from(files).map((file) => piscina.run(file), { concurrency: threads * AHEAD });
  // A thread that fails to load belongs to no task.
  piscina.on("error", (error) => sessions.destroy(error));
  try {
    yield* sessions;
  } finally {
    await piscina.destroy();
  }
}
