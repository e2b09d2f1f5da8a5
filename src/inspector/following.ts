// Following a file as it grows, and its run to the end and beyond.

import { readdir, stat } from "node:fs/promises";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { headerOfLog } from "../evidence/logs.ts";
import { LOG_FILE, type LogHeader } from "../store/log-format.ts";
import { isAlive } from "../workspace/processes.ts";
import type { ViewedRun } from "./run.ts";
import { type Offered, titleOfLog } from "./titles.ts";

const POLL_MS = 500;
/** A file is read from its start each time that it has grown, so a long one is read less often. */
const REST_PER_READ = 5;

interface Watched {
  file: string;
  /** When it was last read. */
  size: number;
  signal: AbortSignal;
}

/** Calls `look` again and again, until that gives false or the signal aborts. A fault becomes a note of the run. */
export function watchFile(run: ViewedRun, watched: Watched, look: (hasGrown: boolean) => Promise<boolean>): void {
  const { file, signal } = watched;
  async function watch(): Promise<void> {
    let { size } = watched;
    let rest = POLL_MS;
    for (;;) {
      await sleep(rest, undefined, { signal, ref: false });
      const started = performance.now();
      const now = (await stat(file)).size;
      if (!(await look(now !== size))) return;
      size = now;
      rest = Math.max(POLL_MS, (performance.now() - started) * REST_PER_READ);
    }
  }
  watch().catch((error) => {
    if (!signal.aborted) (run.replacement ?? run).note(`The file can no longer be followed: ${error.message}`);
  });
}

/** Whether the Pi that wrote a log still runs. Undefined for a log of an earlier release, or of another machine. */
export function writerIsAlive({ writer }: LogHeader): boolean | undefined {
  return writer?.host === hostname() ? isAlive(writer.process) : undefined;
}

/** Finds the run that comes after one that has ended: that of the same Pi, or of the same session. */
export class Successor {
  readonly #file: string;
  readonly #header: LogHeader;
  readonly #others = new Set<string>();

  constructor(file: string, header: LogHeader) {
    this.#file = file;
    this.#header = header;
  }

  async find(): Promise<Offered | undefined> {
    const folder = dirname(this.#file);
    const { writer, session } = this.#header;
    // A log's name begins with its time.
    const later = (await readdir(folder)).filter((name) => LOG_FILE.test(name) && name > basename(this.#file));
    for (const name of later.filter((each) => !this.#others.has(each)).sort()) {
      const file = join(folder, name);
      const header = await headerOfLog(file);
      if (!header) continue;
      if (header.session.id === session.id || header.writer?.process === writer?.process)
        return { file, title: await titleOfLog(header) };
      this.#others.add(name);
    }
    return undefined;
  }
}
