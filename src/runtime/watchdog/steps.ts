import { existsSync } from "node:fs";
import { join } from "node:path";
import type { WorkStep } from "../../events/events.ts";
import type { Place } from "../../shell/analysis.ts";
import { accessOf, pathOf, traitsOf } from "../calls.ts";
import type { ToolCall } from "../host.ts";
import type { Secrets } from "../secrets.ts";

/** A call and what came of it. */
export interface Work {
  call: ToolCall;
  output: string;
  isError: boolean;
}

const MANIFESTS =
  "package.json Makefile Cargo.toml go.mod pyproject.toml setup.py pom.xml build.gradle build.gradle.kts CMakeLists.txt Gemfile mix.exs composer.json deno.json".split(
    " ",
  );
const PROSE = /\.(md|mdx|txt|rst|adoc)$/i;
const TIMES = /\b\d\d:\d\d:\d\d(?:\.\d+)?|\b\d{1,9}(?:\.\d{1,9})? ?(?:ms|s|seconds?)\b/g;
/** A pipe to `tail` hides a check's exit code, but not its summary. */
const COUNTED_FAILURES = /\b[1-9]\d{0,6} (?:failed|failing|errors?)\b/;

/** The facts of one call, with hashes in place of its content. */
export function stepOf({ call, output, isError }: Work, place: Place, secrets: Secrets): WorkStep {
  const traits = traitsOf(call, place);
  const path = pathOf(call, place);
  const edits = accessOf(call) === "write";
  const ok = !isError && !(traits?.checks && COUNTED_FAILURES.test(output));
  const roles = { edit: edits, check: traits?.checks, wait: traits?.waits };
  const file = path ? [secrets.hash(path)] : [];
  return {
    call: secrets.hash([call.tool, call.input]),
    // The same failure takes a different time each run. In a success, a changing clock may be what is being watched.
    result: secrets.hash(ok ? output : output.replace(TIMES, "")),
    ok,
    roles: (["edit", "check", "wait"] as const).filter((role) => roles[role]),
    wrote: edits ? file : [],
    read: call.tool === "read" && ok ? file : [],
    checkable:
      edits &&
      !PROSE.test(path ?? "") &&
      MANIFESTS.some((name) => [place.cwd, place.root].some((folder) => existsSync(join(folder, name)))),
  };
}
