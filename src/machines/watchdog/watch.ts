import type { EventOf } from "../../events/events.ts";
import type { WorkStep } from "./events.ts";

/** What the watchdog remembers of the work on one request. */
export interface Watch {
  request: number;
  turns: number;
  /** The latest calls with their results, oldest first. */
  trail: string[];
  /** Of the last reply and the one before it, each against its predecessor. */
  similarities: [number, number];
  edited: boolean;
  /** Since the last passing check: a change that a check could exercise, and the files changed and not read back. */
  unchecked: boolean;
  unread: string[];
  lastCheckFailed: boolean;
  advised: number;
  followedUp: boolean;
}

const LONGEST_CYCLE = 4;
const TRAIL_LENGTH = LONGEST_CYCLE * 20;
const UNREAD_FILES = 200;

export function freshWatch(request: number, similarities: Watch["similarities"] = [0, 0]): Watch {
  const evidence = { edited: false, unchecked: false, unread: [], lastCheckFailed: false };
  return { request, turns: 0, trail: [], similarities, ...evidence, advised: 0, followedUp: false };
}

/** A new request starts afresh, except that a reply can repeat the answer to the request before. */
export function watchFor(watch: Watch, request: number): Watch {
  return watch.request === request ? watch : freshWatch(request, watch.similarities);
}

function afterStep(watch: Watch, step: WorkStep): Watch {
  const next = { ...watch };
  // Waiting is polling: it breaks a run of repeats, whatever it returns.
  next.trail = step.roles.includes("wait") ? [] : [...watch.trail, `${step.call}:${step.result}`].slice(-TRAIL_LENGTH);
  if (step.roles.includes("edit") && step.ok) {
    next.edited = true;
    next.unchecked ||= step.checkable;
    next.unread = [...new Set([...next.unread, ...step.wrote])].slice(-UNREAD_FILES);
  }
  next.unread = next.unread.filter((file) => !step.read.includes(file));
  if (!step.roles.includes("check")) return next;
  return step.ok
    ? { ...next, unchecked: false, unread: [], lastCheckFailed: false }
    : { ...next, lastCheckFailed: true };
}

/** Whether a step makes progress. An agent that polls, or works through many files, repeats itself without being stuck. */
function getsOn({ trail }: Watch, { call, result, ok, roles, read }: WorkStep): boolean {
  if (roles.includes("wait") || (ok && roles.includes("edit"))) return true;
  const polled = trail.some((seen) => seen.startsWith(`${call}:`));
  return (polled || read.length > 0) && !trail.includes(`${call}:${result}`);
}

export function afterTurn(before: Watch, turn: EventOf<"turn.ended">): Watch {
  const start = watchFor(before, turn.request);
  const watch = turn.steps.reduce(afterStep, start);
  const progressed = turn.steps.some((step) => getsOn(start, step));
  return {
    ...watch,
    turns: watch.turns + 1,
    similarities: [progressed ? 0 : turn.replySimilarity, watch.similarities[0]],
  };
}

/** How many times in a row the trail ends in the same cycle of calls and results. */
export function repeatsOf({ trail }: Watch): number {
  let most = 0;
  for (let cycle = 1; cycle <= LONGEST_CYCLE; cycle++) {
    let run = cycle;
    while (run < trail.length && trail.at(-1 - run) === trail.at(-1 - run + cycle)) run++;
    most = Math.max(most, Math.floor(Math.min(run, trail.length) / cycle));
  }
  return most;
}
