// A decision's id is the `seq` that opened it in its log. Beyond its own run, the run's name goes in front: `3fa2c1d0:12`.
import { hash } from "node:crypto";
import { basename } from "node:path";
import { LOG_FILE, type LogHeader } from "../store/log-format.ts";

/** The random part of a log's name. A log that was renamed is named after its header. */
export function runOf(file: string, header?: LogHeader): string {
  const name = basename(file);
  if (LOG_FILE.test(name)) return name.slice(name.indexOf("_") + 1, name.lastIndexOf("."));
  return hash("sha256", `${header?.session.id} ${header?.at}`).slice(0, 8);
}

export function idOf(run: string, seq: number): string {
  return `${run}:${seq}`;
}

/** `run` may be only the start of a run's name, and is undefined for the current run. */
export function parseId(text: string): { run: string | undefined; seq: number } | undefined {
  const [, run, seq] = /^#?(?:([0-9a-f]{1,8}):)?(\d{1,15})$/i.exec(text) ?? [];
  return seq === undefined ? undefined : { run: run?.toLowerCase(), seq: Number(seq) };
}
