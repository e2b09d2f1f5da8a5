import { posix } from "node:path";
import type { Place } from "./analysis.ts";
import { fromGitBash, hasDrive, normal } from "./links.ts";
import { PLAIN, SECRET, UNSURE } from "./marks.ts";
import { isSecretVariable } from "./secret-names.ts";
import type { Node } from "./syntax.ts";

/** What a shell knows at one point of a command. It never changes, so branches can share it. */
export interface Scope {
  readonly cwd: string;
  /** Where `cd` has passed through a link: the folder as the shell names it, from which `cd ..` goes back. */
  readonly namedCwd?: string | undefined;
  readonly variables: ReadonlyMap<string, readonly string[]>;
  readonly functions: ReadonlyMap<string, Node>;
  readonly aliases?: ReadonlyMap<string, string> | undefined;
  /** On another machine or in a container, where no path is the project's. */
  readonly foreign: boolean;
  /** `cwd` comes from a `cd` whose failure would not have stopped the script. */
  readonly uncheckedCd?: boolean;
  /** The command started in a folder with a drive letter. */
  readonly windows?: boolean;
  /** The variables that were set from one with "prod" in its name. */
  readonly fromProduction?: readonly string[];
}

/** Variables that steer no program: the arguments, and what the shell keeps for itself. */
const SHELLS_OWN = /^(?![A-Za-z_])|^(OLDPWD|DIRSTACK|TMPDIR|BASH_SOURCE)$/;

export function scopeAt({ cwd, home, agentDir }: Place, hasTmpdir = true): Scope {
  const variables = new Map([
    ["HOME", [home]],
    ["USER", [posix.basename(home)]],
    ["PI_CODING_AGENT_DIR", [agentDir]],
    ["TMPDIR", [hasTmpdir ? "/tmp" : ""]],
  ]);
  if (hasDrive(cwd)) variables.set("USERPROFILE", [home]);
  return { cwd, variables, functions: new Map(), foreign: false, windows: hasDrive(cwd) };
}

/** The variables that the command has set and that a program may read, as `NAME=value`. */
export function assignedIn({ variables, foreign }: Scope, place: Place): string[] {
  const initial = (foreign ? foreignScope() : scopeAt(place)).variables;
  const assigned: string[] = [];
  for (const [name, values] of variables) {
    const isNew = initial.get(name)?.join(" ") !== values.join(" ");
    if (isNew && !SHELLS_OWN.test(name)) assigned.push(`${name}=${values.join(" ")}`);
  }
  return assigned;
}

export function foreignScope(): Scope {
  return { ...scopeAt({ cwd: "/home/user", home: "/home/user", root: "", agentDir: "" }), foreign: true };
}

export function withVariable(scope: Scope, name: string, values: readonly string[]): Scope {
  return { ...scope, variables: new Map(scope.variables).set(name, values) };
}

export function withProduction(scope: Scope, name: string): Scope {
  return { ...scope, fromProduction: [...(scope.fromProduction ?? []), name] };
}

/** Undefined for a variable that comes from the environment. */
export function valuesOf({ variables, cwd }: Scope, name: string): readonly string[] | undefined {
  if (/^[1-9]\d*$/.test(name)) return variables.get("@")?.slice(Number(name) - 1, Number(name));
  const values = variables.get(name === "*" ? "@" : name);
  if (values) return values;
  if (name === "PWD") return [cwd];
  if (/^([?$!#]|RANDOM|SECONDS|LINENO|UID|EUID|PPID|PIPESTATUS)$/.test(name)) return [PLAIN];
  return isSecretVariable(name) ? [SECRET] : undefined;
}

/** One scope that is true of all: what they differ in is unresolved. */
export function blurred(first: Scope, others: readonly Scope[]): Scope {
  const variables = new Map(first.variables);
  const functions = new Map(first.functions);
  for (const other of others) {
    for (const [name, values] of other.variables)
      if (first.variables.get(name) !== values) variables.set(name, [UNSURE]);
    for (const [name, body] of other.functions) functions.set(name, body);
  }
  const cwd = others.every((other) => other.cwd === first.cwd) ? first.cwd : UNSURE;
  return { ...first, cwd, variables, functions };
}

/** An absolute path, unless it starts with something unresolved. */
export function resolveIn({ cwd, windows }: Scope, written: string): string {
  const path = windows ? fromGitBash(written) : written;
  const whole = /^[/\ufdd0-\ufdd3]/.test(path) ? path : `${cwd}/${path}`;
  // `..` would swallow the mark before it.
  if (/[\ufdd0-\ufdd3]/.test(whole) && whole.includes("..")) return UNSURE;
  return whole.startsWith("/") ? normal(whole) : whole;
}
