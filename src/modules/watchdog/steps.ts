import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { accessOf, commandOf, does, pathOf, traitsOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import type { Secrets } from "../../host/secrets.ts";
import type { WorkStep } from "../../machines/watchdog/events.ts";
import { isWithin, locate } from "../../policy/paths.ts";
import type { Place } from "../../shell/analysis.ts";

/** A call and what came of it. */
export interface Work {
  call: ToolCall;
  output: string;
  isError: boolean;
}

const MANIFESTS =
  "Makefile Cargo.toml go.mod pyproject.toml setup.py pom.xml build.gradle build.gradle.kts CMakeLists.txt Gemfile mix.exs composer.json deno.json".split(
    " ",
  );
const PROSE = /\.(md|mdx|txt|rst|adoc)$/i;
/** A shell also writes logs and scratch files, which are not the work. */
const SOURCE =
  /\.([cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|c|cc|cpp|h|hpp|cs|php|exs?|lua|sh|sql|vue|svelte|s?css|html)$/i;
const CHECK_SCRIPT = /"(?:test|build|lint|check|typecheck)[\w:-]*"\s*:\s*"(?!echo )/;
/** A program that shows or runs the files that it is given. */
const SHOWS_OR_RUNS =
  /^\s*(?:(?:cat|head|tail|sed|nl|grep|rg|jq|diff|git (?:diff|show)|Get-Content|node|python3?|ruby|php|perl|(?:ba)?sh)\s|\.\/)/i;
const NAMED_FILES = 50;

const TIMES =
  /(?:\b|T)\d\d[:_]\d\d[:_]\d\d(?:[._]\d+)?|\b\d{1,9}(?:\.\d{1,9})? ?(?:ms|s|secs?|seconds?)\b|duration_ms:? [\d.]+/g;
/** Pi and pi-jev save a long output under a new name each time. */
const POINTERS = /Full output: [^\]\n]{1,500}\]|\[pi-jev[: ][^\]\n]{1,500}\]/g;
/** A pipe to `tail`, or a command that follows, hides a check's exit code, but not its summary. */
const HIDES_EXIT = /[|;\n]/;
const FAILURES =
  /^(?!.{0,20}[✓✔]).{0,200}\b[1-9]\d{0,6} (?:failed|failing|failures?|errors?)\b|^(?:[#ℹ] fail [1-9]|FAIL|not ok |make: \*\*\*|npm (?:error|ERR!))|\berror(?: TS\d+|\[E\d+\]):/m;

function hasChecks(folder: string): boolean {
  if (MANIFESTS.some((name) => existsSync(join(folder, name)))) return true;
  try {
    return CHECK_SCRIPT.test(readFileSync(join(folder, "package.json"), "utf8"));
  } catch {
    return false;
  }
}

/** The files that a call brings before the agent's eyes. */
function filesSeen(call: ToolCall, place: Place): string[] {
  if (does(call, "show", "search")) return [pathOf(call, place) ?? []].flat();
  return (commandOf(call) ?? "")
    .split(/[|;&\n]/)
    .filter((part) => SHOWS_OR_RUNS.test(part) && !/(?<!2)>|^\s*(?:sed|perl)\s+-\w?i/.test(part))
    .flatMap((part) => part.match(/[^\s"']+/g) ?? [])
    .slice(0, NAMED_FILES)
    .map((word) => locate(word, place.cwd, place.home))
    .filter((path) => existsSync(path));
}

/** The facts of one call, with hashes in place of its content. */
export function stepOf({ call, output, isError }: Work, place: Place, secrets: Secrets): WorkStep {
  const traits = traitsOf(call, place);
  const inProject = (path: string): boolean => isWithin(place.root, path);
  const wrote =
    accessOf(call) === "write"
      ? [pathOf(call, place) ?? []].flat()
      : (traits?.writes ?? []).filter((path) => SOURCE.test(path) && inProject(path) && existsSync(path));
  const ok = !isError && !(traits?.checks && HIDES_EXIT.test(commandOf(call) ?? "") && FAILURES.test(output));
  const roles = { edit: wrote.length > 0, check: traits?.checks, wait: traits?.waits };
  const text = output.replace(POINTERS, "");
  return {
    call: secrets.hash([call.tool, commandOf(call) ?? call.input]),
    // A check or a failure takes a different time each run. Elsewhere, a changing clock may be what is being watched.
    result: secrets.hash(ok && !roles.check ? text : text.replace(TIMES, "")),
    ok,
    roles: (["edit", "check", "wait"] as const).filter((role) => roles[role]),
    wrote: wrote.map((path) => secrets.hash(path)),
    read: ok ? filesSeen(call, place).map((path) => secrets.hash(path)) : [],
    checkable: wrote.some((path) => inProject(path) && !PROSE.test(path)) && [place.cwd, place.root].some(hasChecks),
  };
}
