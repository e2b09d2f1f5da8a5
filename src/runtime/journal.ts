import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import type { Bus } from "../events/bus.ts";
import type { Step } from "../events/steps.ts";
import type { Config } from "../policy/config.ts";
import { withoutSecrets } from "../policy/patterns.ts";
import { QUESTIONS_VERSION } from "../policy/questions.ts";
import { LOG_FORMAT, type LogHeader } from "../store/log-format.ts";
import { LogWriter } from "../store/log-writer.ts";

let version: string | undefined;

const IMPORT_OF_CODE = /^import (?!type )[^;]*?from "(\.[^"]+)"/gm;

/** A hash of `src/machines` and of all our code that it imports. Replay is exact between equal versions. */
export function machinesVersion(): string {
  if (version) return version;
  const folder = new URL("../machines/", import.meta.url);
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
  const files = new Set(names.map((name) => new URL(name, folder).href).sort());
  const hash = createHash("sha256");
  for (const file of files) {
    const source = readFileSync(new URL(file), "utf8").replaceAll("\r\n", "\n");
    for (const [, path = ""] of source.matchAll(IMPORT_OF_CODE)) files.add(new URL(path, file).href);
    hash.update(source);
  }
  version = hash.digest("hex").slice(0, 12);
  return version;
}

/** For `JSON.stringify`, where the user wants no probabilities stored. */
export function withoutAnswers(key: string, value: unknown): unknown {
  return key === "pieces" || key === "readings" ? [] : value;
}

function loggable(step: Step): Step {
  if (step.event.type !== "configured") return step;
  return { ...step, event: { ...step.event, config: withoutSecrets(step.event.config as Config) } };
}

/** Writes every step on the bus to a new log in `folder`. */
export function openJournal(
  bus: Bus,
  folder: string,
  session: LogHeader["session"],
  config: Config,
  writtenBy?: () => LogHeader["writer"],
): LogWriter {
  const header = (): LogHeader => ({
    log: "pi-jev",
    format: LOG_FORMAT,
    at: Date.now(),
    session,
    writer: writtenBy?.(),
    machines: machinesVersion(),
    questions: QUESTIONS_VERSION,
    config: withoutSecrets(config),
  });
  const writer = new LogWriter(folder, header, (error) => {
    const fault = `the event log in ${folder} cannot be written (${error.code ?? error.message}).`;
    bus.warn(`${fault} Decisions go on, but the rest of this run will not replay.`);
  });
  const replacer = config.telemetry.logProbabilities ? undefined : withoutAnswers;
  bus.on("step", (step) => writer.append(loggable(step), replacer));
  return writer;
}
