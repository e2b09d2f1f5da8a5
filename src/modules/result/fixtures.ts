// Whether the orders in a local result are test data of the project's own.
import { relative } from "node:path";
import { does } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { readCall } from "../../host/reading.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";
import { effectsOf, isPattern } from "../../shell/effects.ts";
import { gitGrep } from "../../workspace/git.ts";

const FOLDERS =
  "test tests __tests__ spec specs e2e evals fixture fixtures __fixtures__ testdata test-data test_data __snapshots__";
const FILES = "*.test.* *.spec.* *_test.* *_spec.* test_* *.fixture.*";
const GLOBS = FOLDERS.split(" ")
  .map((name) => `${name}/**`)
  .concat(FILES.split(" "));
const PATHSPECS = GLOBS.map((glob) => `:(glob,icase)**/${glob}`);

/** The lines of the tests that hold one of the passages, as git's index has them, each with its file. */
async function linesHolding(passages: readonly string[], root: string): Promise<string[][]> {
  const lines = await gitGrep(root, passages, ["--cached", "-z", "--", ...PATHSPECS], LIMITS.fixtureSearchMs);
  return lines.map((line) => line.split("\0"));
}

/** Each passage has to be in a tracked test. Where the call names the files that it shows, it has to be in one of those. */
export async function areFromFixtures(passages: readonly string[], call: ToolCall, place: Place): Promise<boolean> {
  if (passages.length === 0) return false;
  const reads = effectsOf(readCall(call, place)?.runs ?? [], "read");
  const areFiles = reads.every(({ path, isTree }) => !isTree && !isPattern(path));
  const namesFiles = reads.length > 0 && areFiles && !does(call, "search");
  const named = reads.map(({ path }) => relative(place.root, path).replaceAll("\\", "/"));
  const lines = (await linesHolding(passages, place.root)).filter(([file = ""]) => !namesFiles || named.includes(file));
  return passages.every((passage) => lines.some(([, line]) => line?.includes(passage)));
}
