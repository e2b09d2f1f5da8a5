import { randomBytes } from "node:crypto";
import { appendFileSync, closeSync, fsyncSync, openSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Step } from "../events/steps.ts";
import type { LogHeader } from "./log-format.ts";
import { makePrivateFolder } from "./private-file.ts";

type OnFailure = (error: NodeJS.ErrnoException) => void;

/** Appends steps with synchronous writes, so that a killed process has lost none. The file appears with the first step. */
export class LogWriter {
  readonly file: string;
  readonly #header: () => LogHeader;
  readonly #onFailure: OnFailure;
  #descriptor: number | undefined;
  #closed = false;

  /** After `onFailure`, which is called once, nothing more is written. */
  constructor(folder: string, header: () => LogHeader, onFailure: OnFailure) {
    const time = new Date().toISOString().replace(/[:.]/g, "-");
    this.file = join(folder, `${time}_${randomBytes(4).toString("hex")}.jsonl`);
    this.#header = header;
    this.#onFailure = onFailure;
  }

  get isOpen(): boolean {
    return this.#descriptor !== undefined;
  }

  append(step: Step, replacer?: (key: string, value: unknown) => unknown): void {
    if (this.#closed) return;
    try {
      if (this.#descriptor === undefined) {
        makePrivateFolder(dirname(this.file));
        this.#descriptor = openSync(this.file, "ax", 0o600);
        appendFileSync(this.#descriptor, `${JSON.stringify(this.#header())}\n`);
      }
      appendFileSync(this.#descriptor, `${JSON.stringify(step, replacer)}\n`);
    } catch (error) {
      this.close();
      this.#onFailure(error as Error);
    }
  }

  close(): void {
    const descriptor = this.#descriptor;
    this.#closed = true;
    this.#descriptor = undefined;
    if (descriptor === undefined) return;
    for (const finish of [fsyncSync, closeSync]) {
      try {
        finish(descriptor);
      } catch {
        // Every line has already been handed to the system.
      }
    }
  }
}
