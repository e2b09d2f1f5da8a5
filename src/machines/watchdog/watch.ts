import type { EventOf } from "../../events/events.ts";
import type { Measures } from "../table.ts";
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
  /** For each file, check or program that keeps failing: the error, and how often in a row it came. */
  stalls: { at: string; error: string; times: number }[];
  /** The commands that went well, each with its result. */
  remedies: string[];
  /** The files that were read for nothing new since the last call that brought something. */
  rereads: string[];
  latest?: WorkStep;
  proof: Proof;
  advised: number;
  /** The concerns that have had their follow-up. */
  told: string[];
}

type Loops = Pick<Watch, "trail" | "stalls" | "remedies" | "rereads">;

const LONGEST_CYCLE = 4;
const TRAIL_LENGTH = LONGEST_CYCLE * 20;

/** Advice starts these afresh, so that a signal has to build up again before it earns more. */
export const NO_LOOPS: Loops = { trail: [], stalls: [], remedies: [], rereads: [] };

/** A new request starts afresh, except for what is known of the tests, and that a reply can repeat the one before. */
export function watchFor(request: number, before?: Watch): Watch {
  if (before?.request === request) return before;
  const similarities = before?.similarities ?? [0, 0];
  return { request, turns: 0, proof: freshProof(before?.proof), advised: 0, told: [], ...NO_LOOPS, similarities };
}

function stallsAfter({ stalls }: Watch, { attempt, roles }: WorkStep): Watch["stalls"] {
  if (!attempt) return stalls;
  const { at, error } = attempt;
  const others = stalls.filter((each) => each.at !== at).slice(-TRAIL_LENGTH);
  const times = stalls.find((each) => each.at === at && each.error === error)?.times ?? 0;
  return error === undefined || roles.includes("wait") ? others : [...others, { at, error, times: times + 1 }];
}

function afterStep(watch: Watch, step: WorkStep): Watch {
  const seen = `${step.call}:${step.result}`;
  // After a command that brought something new, such as a step of a bisection, the same error is another finding.
  const isRemedy = step.ok && step.attempt !== undefined && step.roles.length === 0;
  const isNew = isRemedy && !watch.remedies.includes(seen);
  return {
    ...watch,
    remedies: isNew ? [...watch.remedies, seen].slice(-TRAIL_LENGTH) : watch.remedies,
    // Waiting or getting on breaks a run of repeats, whatever it returns.
    trail: step.advances || step.roles.includes("wait") ? [] : [...watch.trail, seen].slice(-TRAIL_LENGTH),
    latest: step,
    stalls: isNew ? [] : stallsAfter(watch, step),
    rereads: step.stale ? [...watch.rereads, String(step.read)].slice(-TRAIL_LENGTH) : [],
    proof: proofAfter(watch.proof, step),
  };
}

/** Whether a step makes progress. An agent that polls, or works through many files, repeats itself without being stuck. */
function getsOn({ trail }: Watch, { call, result, ok, roles, read, polls, advances }: WorkStep): boolean {
  if (polls || advances || roles.includes("wait") || (ok && roles.includes("edit"))) return true;
  const polled = trail.some((seen) => seen.startsWith(`${call}:`));
  return (polled || read.length > 0) && !trail.includes(`${call}:${result}`);
}

export function afterTurn(before: Watch, turn: EventOf<"turn.ended">): Watch {
  const start = watchFor(turn.request, before);
  const watch = turn.steps.reduce(afterStep, start);
  const progressed = turn.steps.some((step) => getsOn(start, step));
  const similarity = progressed ? 0 : turn.replySimilarity;
  return { ...watch, turns: watch.turns + 1, similarities: [similarity, watch.similarities[0]] };
}

/** A failure that the agent has once put down to something else need not come up in each report, for as long as it stands. */
export function afterReply(before: Watch, { request, disowns, admits }: EventOf<"run.settling">): Watch {
  const watch = watchFor(request, before);
  const failing = watch.proof.failures.flatMap(({ checks }) => checks.map(({ kind }) => kind));
  const told = new Set([...watch.proof.disowned, ...(disowns ? admits : [])]);
  return { ...watch, proof: { ...watch.proof, disowned: [...told].filter((kind) => failing.includes(kind)) } };
}

/** How many times in a row the trail ends in the same cycle of calls and results. */
function repeatsOf({ trail }: Watch): number {
  let most = 0;
  for (let cycle = 1; cycle <= LONGEST_CYCLE; cycle++) {
    let run = cycle;
    while (run < trail.length && trail.at(-1 - run) === trail.at(-1 - run + cycle)) run++;
    most = Math.max(most, Math.floor(Math.min(run, trail.length) / cycle));
  }
  return most;
}

/** What the user asked to have repeated is no loop, and a check that passes may be run again to be sure of it. */
export function measuresOfLoops(watch: Watch, timesAsked = 0): Measures {
  const unasked = (times: number): number => (times > timesAsked ? times : 0);
  const passed = watch.latest?.ok && watch.latest.roles.includes("check");
  const repeats = unasked(repeatsOf(watch));
  return {
    repeats: passed ? 0 : repeats,
    attempts: Math.max(repeats, ...watch.stalls.map(({ times }) => unasked(times))),
    rereads: watch.rereads.filter((files) => files === watch.rereads.at(-1)).length,
    reply_similarity: passed || timesAsked > 0 ? 0 : Math.min(...watch.similarities),
  };
}
