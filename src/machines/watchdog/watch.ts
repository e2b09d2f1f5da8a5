import type { EventOf } from "../../events/events.ts";
import type { WorkStep } from "./events.ts";
import { freshProof, type Proof, proofAfter } from "./proof.ts";

/** What the watchdog remembers of the work on one request. */
export interface Watch {
  request: number;
  turns: number;
  /** The latest calls with their results, oldest first. */
  trail: string[];
  /** Of the last reply and the one before it, each against its predecessor. */
  similarities: [number, number];
  edited: boolean;
  /** The calls that failed since the last edit, each with how often, and how many other calls have come since. */
  setbacks: { seen: string; times: number; age: number }[];
  /** Whether the latest call asked for a status. */
  polls: boolean;
  proof: Proof;
  advised: number;
  followedUp: boolean;
  /** Weakened tests have a follow-up of their own, since they may be the answer to the first. */
  toldOfWeakening: boolean;
}

const LONGEST_CYCLE = 4;
const TRAIL_LENGTH = LONGEST_CYCLE * 20;

export function freshWatch(request: number, before?: Watch): Watch {
  const loops = { trail: [], setbacks: [], polls: false, similarities: before?.similarities ?? [0, 0] };
  const advice = { advised: 0, followedUp: false, toldOfWeakening: false };
  return { request, turns: 0, edited: false, proof: freshProof(before?.proof), ...loops, ...advice };
}

/** A new request starts afresh, except for what is known of the tests, and that a reply can repeat the one before. */
export function watchFor(watch: Watch, request: number): Watch {
  return watch.request === request ? watch : freshWatch(request, watch);
}

function setbacksAfter({ setbacks }: Watch, step: WorkStep, seen: string): Watch["setbacks"] {
  if (step.roles.includes("wait") || (step.ok && step.roles.includes("edit"))) return [];
  const others = setbacks
    .filter((each) => each.seen !== seen && each.age < LONGEST_CYCLE - 2)
    .map((each) => ({ ...each, age: each.age + 1 }));
  const times = setbacks.find((each) => each.seen === seen)?.times ?? 0;
  return step.ok ? others : [...others, { seen, times: times + 1, age: 0 }];
}

function afterStep(watch: Watch, step: WorkStep): Watch {
  const seen = `${step.call}:${step.result}`;
  return {
    ...watch,
    // Waiting breaks a run of repeats, whatever it returns.
    trail: step.roles.includes("wait") ? [] : [...watch.trail, seen].slice(-TRAIL_LENGTH),
    setbacks: setbacksAfter(watch, step, seen),
    polls: step.polls === true,
    edited: watch.edited || (step.roles.includes("edit") && step.ok),
    proof: proofAfter(watch.proof, step),
  };
}

/** Whether a step makes progress. An agent that polls, or works through many files, repeats itself without being stuck. */
function getsOn({ trail }: Watch, { call, result, ok, roles, read, polls }: WorkStep): boolean {
  if (polls || roles.includes("wait") || (ok && roles.includes("edit"))) return true;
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

/** How many times in a row the trail ends in the same cycle of calls and results, or one failure has come back. */
export function repeatsOf({ trail, setbacks }: Watch): number {
  let most = Math.max(0, ...setbacks.map(({ times }) => times));
  for (let cycle = 1; cycle <= LONGEST_CYCLE; cycle++) {
    let run = cycle;
    while (run < trail.length && trail.at(-1 - run) === trail.at(-1 - run + cycle)) run++;
    most = Math.max(most, Math.floor(Math.min(run, trail.length) / cycle));
  }
  return most;
}
