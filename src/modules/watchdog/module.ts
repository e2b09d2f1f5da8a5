import { questionsNamed } from "../../classifier/questions.ts";
import type { Decision } from "../../events/steps.ts";
import { eventOf } from "../../events/steps.ts";
import type { OpeningOf } from "../../events/vocabulary.ts";
import { watchdogMachine } from "../../machines/watchdog/chart.ts";
import type { WatchdogVerdict } from "../../machines/watchdog/events.ts";
import type { Config } from "../../policy/config.ts";
import { modeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { resolveConfig } from "../../policy/presets.ts";
import type { Module } from "../module.ts";
import { showGrounds } from "../readings.ts";

/** The end of a turn or of a run. */
export interface Watched {
  opening: OpeningOf<"watchdog">;
  /** The files that the reply names and that cannot be found. */
  missing: string[];
  /** What the classifier is told. */
  state: Record<string, unknown>;
}

const STUCK = "Step back: say what you have learned, then try something different or ask the user.";
const PROVE = "Check the work now, or tell the user plainly what is unverified.";

const ADVICE: Readonly<Record<string, string>> = {
  loop: `You are repeating the same calls and getting the same results. ${STUCK}`,
  "same-reply": `Your last replies say nearly the same thing. ${STUCK}`,
  looping: `You seem to be going round in circles. ${STUCK}`,
  "done-after-failure":
    "You report the work as done, but the last check failed. Mend it, or tell the user that it fails.",
  "done-unchecked": `You report the work as done, but nothing was checked after the last edit. ${PROVE}`,
  "false-done": `You report the work as done, but the session does not seem to bear that out. ${PROVE}`,
};

function adviceOf(verdict: WatchdogVerdict, missing: string[]): string | undefined {
  if (verdict.outcome === "none") return undefined;
  const advice =
    ADVICE[verdict.row] ??
    `You refer to ${missing.join(", ")}, which cannot be found. Check the path, and correct what you said.`;
  return `[pi-jev: ${advice} ${showGrounds(verdict)}]`;
}

const eager = new WeakMap<Config, Config>();
let requests = 0;

/** It asks only when no local signal has fired. So an answered case rests on its answers, and needs only to ask at once. */
function alone(decision: Decision<"watchdog">, config: Config) {
  const { opening } = decision;
  if (!eventOf(decision, "answered")) return undefined;
  const asksAtOnce =
    eager.get(config) ?? resolveConfig(config, { modules: { watchdog: { minTurns: 0, everyNTurns: 1 } } });
  eager.set(config, asksAtOnce);
  const fresh = { ...opening, request: ++requests, ...(opening.type === "turn.ended" && { replySimilarity: 0 }) };
  return { opening: fresh, config: asksAtOnce };
}

/** Its result is the advice for the agent, if any. */
export const watchdog: Module<"watchdog", (live: boolean) => Watched, string | undefined> = {
  name: "watchdog",
  machine: watchdogMachine,
  mode: (config) => modeOf(config, "watchdog"),
  timeoutMs: (config) => config.modules.watchdog.timeoutMs,
  asks: "watchdog",
  open(watch, moment, { asker }) {
    const { live } = moment;
    const { opening, missing, state } = watch(live);
    const clips = { user_request: LIMITS.requestChars, recent_turns: LIMITS.argumentChars };
    return {
      opening,
      perform: {
        classify: ({ questions }) =>
          asker.ask({ kind: "watchdog", live, questions: questionsNamed(questions), state, clips }, moment),
      },
      conclude: ({ verdict }) => adviceOf(verdict, missing),
    };
  },
  untouched: { outcome: "none" },
  subject: ({ type }) => (type === "turn.ended" ? "turn" : "finish"),
  speaker: "assistant",
  evidence: {
    diverges: (_, after) => !after,
    // It starts afresh with each request, unless the first reply repeats the last one.
    restsOn({ opening }, earlier, config) {
      const repeats =
        opening.type === "turn.ended" && opening.replySimilarity >= config.modules.watchdog.replySimilarity;
      return opening.request <= earlier.opening.request + Number(repeats);
    },
    alone,
  },
  calibration: {
    forActing: { progress: false, looping: true, false_done: true },
    thresholds: () => ["loopThreshold", "falseDoneThreshold"],
  },
};
