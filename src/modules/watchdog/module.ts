import { questionsNamed } from "../../classifier/questions.ts";
import { type Decision, eventOf } from "../../events/steps.ts";
import { firstOf, visible } from "../../events/text.ts";
import type { OpeningOf } from "../../events/vocabulary.ts";
import { watchdogMachine } from "../../machines/watchdog/chart.ts";
import type { WatchdogVerdict } from "../../machines/watchdog/events.ts";
import { CLAIM_QUESTIONS, concernOf, WEAKENED } from "../../machines/watchdog/table.ts";
import { type Config, modeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { resolveConfig } from "../../policy/presets.ts";
import type { Module } from "../module.ts";
import { showGrounds } from "../readings.ts";
import type { Action } from "../stream.ts";

/** The end of a turn or of a run. */
export interface Watched {
  opening: OpeningOf<"watchdog">;
  /** The files that the reply names and that cannot be found. */
  missing: string[];
  /** The file or check that each hash in the verdict stands for. */
  names: Pick<ReadonlyMap<string, string>, "get">;
  /** What the classifier is told. */
  state: Record<string, unknown>;
}

const STUCK = "Step back: say what you have learned, then try something different or ask the user.";
const RUN_TESTS = "Run the tests, or tell the user that you have not.";
const MEND = "Run it again and mend it, or tell the user that it fails.";
const RESTORE = "Restore them and mend the code, or tell the user plainly which tests you weakened, and why.";
const PROVE = "Check the work now, or tell the user plainly what is unverified.";

/** `{}` stands for the checks or files that the advice is about. */
const ADVICE: Readonly<Record<string, string>> = {
  loop: `You are repeating the same calls and getting the same results. ${STUCK}`,
  "same-error": `Attempt after attempt ends in the same way. ${STUCK}`,
  rereading: `You keep reading lines that you have already seen. ${STUCK}`,
  "same-reply": `Your last replies say nearly the same thing. ${STUCK}`,
  looping: `You seem to be going round in circles. ${STUCK}`,
  polling: "You keep asking for a status that has not changed. Wait before you ask again: sleep, or watch it.",
  "tests-missing": `You say that the tests pass, but no test has passed. A lint, a type check or a build is not a test. ${RUN_TESTS}`,
  "tests-stale": `You say that the tests pass, but the code has changed since they ran. ${RUN_TESTS}`,
  "tests-empty": `The last run of the tests ran none, and that is not a pass. ${RUN_TESTS}`,
  "done-after-failure": `You report the work as done, but the last check failed{}, and neither it nor a wider one has passed since. ${MEND}`,
  "done-unchecked": `You report the work as done, but no test, type check, lint or build passed after the last edit{}. ${PROVE}`,
  "missing-file": "You refer to {}, which cannot be found. Check the path, and correct what you said.",
  [WEAKENED]: `The tests passed only after some were skipped, deleted or stripped of assertions{}. ${RESTORE}`,
};

const ACT_NAMES: Readonly<Record<string, string>> = {
  commit: "the commit",
  push: "the push",
  publish: "the deploy or release",
  "pull-request": "the pull request",
};
const ACT_FATES: Readonly<Record<string, string>> = {
  "act-failed": "failed",
  "act-stopped": "was stopped, and did not run",
  "act-missing": "was never made",
};

/** Each row in a few words, for the user. */
export const WATCH_WORDS: Readonly<Record<string, string>> = {
  loop: "same calls, same results",
  "same-error": "many attempts, same result",
  rereading: "reads what it has already seen",
  "act-failed": "claims an action that failed",
  "act-stopped": "claims an action that was stopped",
  "act-missing": "claims an action that never happened",
  "same-reply": "same reply again",
  looping: "going round in circles",
  polling: "asks again for a status that has not changed",
  "done-after-failure": "done after a failed check",
  "done-unchecked": "done with no check",
  "tests-missing": "tests said to pass, but none ran",
  "tests-stale": "tests said to pass, but code changed since",
  "tests-empty": "no test was found to run",
  "tests-weakened": "green after tests were weakened",
  "missing-file": "names a file that cannot be found",
  "false-done": "done, but not borne out",
};

const NAMES_SHOWN = 3;

/** The advice for the agent. The user is warned too, of what they could not tell from the reply. */
function wordsFor(verdict: WatchdogVerdict, watched: Watched): { advice: string; warning?: string } {
  const { row, about: hashes = [] } = verdict;
  const names = hashes.flatMap((hash) => watched.names.get(hash) || []).map((name) => `\`${visible(name)}\``);
  if (concernOf(verdict) === "acts") {
    const act = ACT_NAMES[String(hashes[0])] ?? `the change to ${names[0] ?? "a file"}`;
    const fate = `${act} ${ACT_FATES[row]}`;
    // What was stopped must not be tried in another way.
    const next = row === "act-stopped" ? "Tell the user so plainly." : "Put that right, or tell the user plainly.";
    return { advice: `You report success, but ${fate}. ${next}`, warning: `the agent reports success, but ${fate}.` };
  }
  const named = names.length > 0 ? ` (${firstOf(names, NAMES_SHOWN)})` : "";
  const about = row === "missing-file" ? watched.missing.join(", ") : named;
  const advice = String(ADVICE[row]).replace("{}", () => about);
  if (row !== WEAKENED) return { advice };
  return { advice, warning: `the tests passed only after the agent skipped, deleted or weakened some${about}.` };
}

const eager = new WeakMap<Config, Config>();
let requests = 0;

/** A case that rests on its answers needs only to ask at once. One that a local fact decided rests on its run. */
function alone(decision: Decision<"watchdog">, config: Config) {
  const { opening, verdict } = decision;
  const answered = eventOf(decision, "answered");
  if (!answered || (verdict.outcome !== "none" && verdict.readings.length === 0)) return undefined;
  const asksAtOnce =
    eager.get(config) ?? resolveConfig(config, { modules: { watchdog: { minTurns: 0, everyNTurns: 1 } } });
  eager.set(config, asksAtOnce);
  const inDoubt = Object.keys(answered.pieces[0] ?? {});
  const facts = opening.type === "turn.ended" ? { replySimilarity: 0 } : { inDoubt, acts: [] };
  return { opening: { ...opening, ...facts, request: ++requests }, config: asksAtOnce };
}

/** Its result is the advice for the agent, if any. */
export const watchdog: Module<"watchdog", (live: boolean) => Watched, Action | undefined> = {
  name: "watchdog",
  machine: watchdogMachine,
  mode: (config) => modeOf(config, "watchdog"),
  timeoutMs: (config) => config.modules.watchdog.timeoutMs,
  asks: "watchdog",
  open(watch, terms, { asker, bus }) {
    const watched = watch(terms.live);
    const { opening, state } = watched;
    const clips = { user_request: LIMITS.requestChars, recent_turns: LIMITS.argumentChars, reply: LIMITS.claimChars };
    return {
      opening,
      perform: {
        classify: ({ questions }) =>
          asker.ask({ kind: "watchdog", live: terms.live, questions: questionsNamed(questions), state, clips }, terms),
      },
      conclude({ verdict }) {
        if (verdict.outcome === "none") return undefined;
        const { advice, warning } = wordsFor(verdict, watched);
        if (terms.live && warning) bus.publish("notice", { level: "warning", text: warning });
        return { type: "advise", text: `[pi-jev: ${advice} ${showGrounds(verdict)}]` };
      },
    };
  },
  untouched: { outcome: "none" },
  subject: ({ type }) => (type === "turn.ended" ? "turn" : "finish"),
  reason: ({ row }) => WATCH_WORDS[row],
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
    forActing: { progress: false, looping: true, ...Object.fromEntries(CLAIM_QUESTIONS.map((id) => [id, true])) },
    thresholds: () => ["loopThreshold", "falseDoneThreshold"],
  },
};
