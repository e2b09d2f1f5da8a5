// `node run.ts FIRST LAST` runs those seeds. It prints which of them broke an invariant, the kinds of fault and verdict
// that occurred, and for a single seed the way that the machines took.
import { simulate } from "./simulate.ts";

const MOST_FAILURES = 10;
const KIND = /"(?:cause|outcome|provider|row)":"([\w.-]+)"/g;

function stepOf(line: string) {
  const { actor, event, state } = JSON.parse(line);
  return [actor, event.type, state];
}

const [first, last] = process.argv.slice(2).map(Number);
const failures: string[] = [];
const met = new Set<string>();
const way: unknown[] = [];

// Every abort makes an error, and its stack is of use only when one seed is looked into.
if (first < last) Error.stackTraceLimit = 0;

for (let seed = first; seed <= last && failures.length < MOST_FAILURES; seed++) {
  try {
    for (const line of await simulate(seed)) {
      for (const [, kind] of line.matchAll(KIND)) met.add(kind);
      if (first === last) way.push(stepOf(line));
    }
  } catch (error) {
    failures.push(`PI_JEV_SEED=${seed} fails: ${error.stack}`);
  }
}
console.log(JSON.stringify({ failures, met: [...met], way }));
