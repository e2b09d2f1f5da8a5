// `node run.ts FIRST LAST` runs those seeds. It prints which of them broke an invariant, the kinds of fault and verdict
// that occurred, and a digest of the way that the machines took.
import { crc32 } from "node:zlib";
import { simulate } from "./simulate.ts";

const MOST_FAILURES = 10;
const KIND = /"(?:cause|outcome|provider|row)":"([\w.-]+)"/g;

const [first, last] = process.argv.slice(2).map(Number);
const failures: string[] = [];
const met = new Set<string>();
let digest = 0;

for (let seed = first; seed <= last && failures.length < MOST_FAILURES; seed++) {
  try {
    for (const line of await simulate(seed)) {
      for (const [, kind] of line.matchAll(KIND)) met.add(kind);
      const { actor, event, state } = JSON.parse(line);
      digest = crc32(JSON.stringify([actor, event.type, state]), digest);
    }
  } catch (error) {
    failures.push(`PI_JEV_SEED=${seed} fails: ${error.stack}`);
  }
}
console.log(JSON.stringify({ failures, met: [...met], digest }));
