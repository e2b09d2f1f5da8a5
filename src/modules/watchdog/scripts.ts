// A command has two readings: as it is written, with the names of its scripts, and as the gate unwraps those scripts.
import { createRequire } from "node:module";
import type { Reading } from "../../host/reading.ts";
import type { Place, Traits } from "../../shell/analysis.ts";
import type { Run } from "../../shell/effects.ts";
import { type CommandCheck, checksIn } from "./checks.ts";

type Shell = typeof import("../../shell/index.ts");

let plain: Shell | undefined;

/** The analyser alone reads no file. It is loaded on first use, in the way that `host/shell.ts` explains. */
function traitsAsWritten(command: string, place: Place): Traits {
  plain ??= (process.versions.bun ? require : createRequire(import.meta.url))("../../shell/index.ts") as Shell;
  return plain.analyseCommand(command, place, plain.NO_POLICY).traits;
}

export interface Readings {
  command: string;
  written: Traits;
  unwrapped: Traits;
  runs: readonly Run[];
}

/** Undefined for a call that is no command. One that runs no script has one reading, and is analysed once. */
export function readingsOf(reading: Reading | undefined, place: Place): Readings | undefined {
  if (reading?.command === undefined) return undefined;
  const { command, traits, scripts, runs } = reading;
  return { command, runs, written: scripts.length > 0 ? traitsAsWritten(command, place) : traits, unwrapped: traits };
}

/** What a script holds counts for more than its name. The name stands in where the script shows no known program. */
export function checksOf({ command, written, unwrapped }: Readings): CommandCheck[] {
  const named = checksIn(command, written);
  const found = checksIn(command, { ...unwrapped, checks: false });
  if (!found.some(({ tool }) => tool !== undefined)) return named;

  const isFullyKnown = unwrapped.isUnderstood && found.every(({ kind }) => kind !== "run");
  const scripts = named.filter(({ tool }) => tool === undefined);
  const unexplained = scripts.filter(
    ({ kind, isGuess }) => !found.some((check) => check.kind === kind) && !(isFullyKnown || isGuess),
  );
  const explained = found.map((check) => {
    const isDirect = named.some(({ tool, label }) => tool === check.tool && label === check.label);
    const script = isDirect ? undefined : scripts.find(({ kind }) => kind === check.kind);
    if (!script) return check;
    // The package that a workspace flag picked is not among the script's own words.
    const paths = script.paths.every((path) => path === ".") ? check.paths : script.paths;
    return { ...check, label: script.label, paths, names: script.names.length > 0 ? script.names : check.names };
  });
  return [...explained, ...unexplained];
}
