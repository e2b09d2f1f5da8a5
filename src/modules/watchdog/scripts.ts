// A command has two readings: as it is written, with the names of its scripts, and as the gate unwraps those scripts.
import { createRequire } from "node:module";
import type { Place, Traits } from "../../shell/analysis.ts";
import { type CommandCheck, checksIn } from "./checks.ts";

type Shell = typeof import("../../shell/index.ts");

let plain: Shell | undefined;

/** The analyser alone reads no file. It is loaded on first use, in the way that `host/shell.ts` explains. */
export function traitsAsWritten(command: string, place: Place): Traits {
  plain ??= (process.versions.bun ? require : createRequire(import.meta.url))("../../shell/index.ts") as Shell;
  return plain.analyseCommand(command, place, plain.NO_POLICY).traits;
}

/** What a script holds counts for more than its name. The name stands in where the script shows no known program. */
export function checksOf(command: string, written: Traits, unwrapped: Traits): CommandCheck[] {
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
    return { ...check, label: script.label, paths, names: [...new Set([...script.names, ...check.names])] };
  });
  return [...explained, ...unexplained];
}
