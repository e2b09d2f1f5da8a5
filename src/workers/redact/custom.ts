// The user's own patterns. Nothing says that they run in linear time, so a task that uses them runs under a timer.
import { createContext, Script } from "node:vm";
import { compilePattern, RUNAWAY } from "../../policy/custom-patterns.ts";
import { LIMITS } from "../../policy/limits.ts";
import { credential, type Span } from "./spans.ts";

/** The number of the pattern that is being matched, or 0. */
let running = 0;
let sandbox: { work?: () => unknown } | undefined;
const call = new Script("work()");

export function customSpans(text: string, sources: readonly string[]): Span[] {
  return sources.flatMap((source, index) => {
    running = index + 1;
    const matches = [...text.matchAll(compilePattern(source))].filter(([value]) => value !== "");
    running = 0;
    return matches.map(({ index: start, 0: value }) => credential(start, start + value.length, "custom"));
  });
}

/** A pattern is named by its number, since it can spell out the very secret that it hides. */
export function stoppingRunaways<T>(work: () => T): T {
  sandbox ??= createContext({});
  sandbox.work = work;
  running = 0;
  try {
    return call.runInContext(sandbox, { timeout: LIMITS.customPatternMs });
  } catch (error) {
    if (running === 0) throw error;
    throw new Error(`${RUNAWAY} ${running} was stopped after ${LIMITS.customPatternMs} ms`);
  } finally {
    sandbox.work = undefined;
  }
}
