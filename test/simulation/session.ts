import assert from "node:assert/strict";
import { vi } from "vitest";
import { Transport } from "../../src/classifier/transport.ts";
import { MODULES } from "../../src/events/modules.ts";
import { modeOf } from "../../src/policy/config.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { outcomeOf } from "../../src/reports/decisions.ts";
import { replay } from "../../src/runtime/replay.ts";
import { Runtime } from "../../src/runtime/runtime.ts";
import { githubToken, INJECTION } from "../support/secrets.ts";
import { type Chance, chanceOf, pause } from "./chance.ts";
import { faultyPool, faultyProvider } from "./faults.ts";

const SECRET = githubToken();
const PLACE = { cwd: "/nowhere/project", root: "/nowhere/project", home: "/nowhere", agentDir: "/nowhere/.pi/agent" };
// Strings for the analyser. Nothing here runs a command.
const FLAGGED = ["git reset --hard", "git push --force"];
const OPEN = ["frobnicate a", "frobnicate b", "frobnicate c"];
const COMMANDS = [...FLAGGED, ...OPEN, "ls", `frobnicate --token ${SECRET}`];
const OUTPUTS = [
  "ok",
  "A line of ordinary output, long enough to ask about.",
  `token: ${SECRET}`,
  INJECTION,
  `${"line\n".repeat(200)}${SECRET}`,
];
const MODEL = {
  provider: "p",
  id: "m",
  contextWindow: 1e5,
  seesImages: true,
  reasons: true,
  cost: { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 },
};
const SITUATION = {
  startsRun: true,
  auto: true,
  contextTokens: 0,
  hasImages: false,
  skills: [],
  models: [MODEL],
  current: MODEL,
  home: MODEL,
};
const HOOKS = 24;
/** A result can take three local tasks in a row: the scan, the mask and the trim. */
const LOCAL_TASKS = 3;

function anyConfig(chance: Chance) {
  const mode = () => ({ enabled: chance.odds(0.9), shadow: chance.odds(0.3), timeoutMs: chance.pick([500, 2000]) });
  const modules = Object.fromEntries(MODULES.map((module) => [module, mode()]));
  Object.assign(modules.gate, {
    classify: chance.pick(["unknown", "unknown", "all"]),
    confirmMode: chance.pick(["ask", "ask", "steer"]),
  });
  const budget = { maxRequestsPerSession: chance.pick([5, 2000]) };
  return resolveConfig({
    preset: chance.pick(["observe", "guard", "strict"]),
    telemetry: { enabled: false },
    breaker: { restMs: 2000 },
    budget,
    modules,
  });
}

/** One session of overlapping hooks under faults. Throws if an invariant breaks, and gives the steps. */
export async function simulate(seed: number): Promise<string[]> {
  const chance = chanceOf(seed);
  const provider = faultyProvider(chance, chance.pick([0, 0.1, 0.5]));
  Transport.prototype.post = provider.post;
  const hasKey = chance.odds(0.9);
  const approved = new Set<string>();
  const confirm = async ({ call }, signal) => {
    const choice = await pause(chance.upTo(5000), signal).then(
      () => chance.pick(["allow", "deny", "dismissed"]),
      () => "dismissed",
    );
    if (choice === "allow") approved.add(call.toolCallId);
    return { choice };
  };
  const host = {
    place: PLACE,
    stateless: true,
    session: { id: "simulated" },
    env: hasKey ? { TYPESAFE_API_KEY: "simulated-key" } : {},
    confirm: chance.odds(0.7) ? confirm : undefined,
  };
  const config = anyConfig(chance);
  const runtime = new Runtime(host, config, faultyPool(chance, chance.pick([0, 0, 0.2])));
  const lines: string[] = [];
  const broken: string[] = [];
  const check = (holds: unknown, invariant: string) => holds || broken.push(invariant);

  runtime.bus.on("step", (step) => lines.push(JSON.stringify(step)));
  runtime.bus.on("notice", ({ level, text }) => check(level !== "error", `5: ${text}`));
  runtime.bus.on("decided", ({ steps, verdict }) => {
    const unanswered = steps.some(
      ({ effects }, at) => effects.some(({ type }) => type === "classify") && steps[at + 1].event.type === "failed",
    );
    check(
      !unanswered || !["allow", "pass", "keep", "none"].includes(outcomeOf(verdict)),
      `1: no answer is shown as ${outcomeOf(verdict)}`,
    );
  });

  /** Calls a hook as Pi would, sometimes aborts it, and checks how long it took. */
  async function hook(modules, run, { extraMs = 0, graceMs = 0, dialog = () => false, abortable = true } = {}) {
    const live = modules.filter((module) => modeOf(runtime.config, module) === "live");
    const limit = Math.max(0, ...live.map((module) => runtime.config.modules[module].timeoutMs));
    const controller = new AbortController();
    const abortAfter = abortable && chance.odds(0.15) ? chance.upTo(700) : undefined;
    if (abortAfter !== undefined) setTimeout(() => controller.abort(), abortAfter);
    const start = performance.now();
    const result = await run(controller.signal);
    const took = performance.now() - start;
    if (live.length === 0)
      check(took === 0 && result === undefined, `3: ${modules} in shadow took ${took} ms or changed something`);
    check(dialog(result) || took <= limit + extraMs, `4: ${modules} took ${took} ms of ${limit}`);
    check(
      abortAfter === undefined || took <= abortAfter + graceMs,
      `4: ${modules} took ${took} ms, aborted at ${abortAfter}`,
    );
    return result;
  }

  let calls = 0;
  const anyCall = () => ({ toolCallId: `c${++calls}`, tool: "bash", input: { command: chance.pick(COMMANDS) } });

  async function judge(call, signal?: AbortSignal) {
    const { onFailure } = runtime.config.modules.gate;
    const run = (own: AbortSignal) => runtime.gate.judge(call, signal ?? own);
    const verdict = (await hook(["gate"], run, { dialog: (ruling) => ruling?.verdict.choice, abortable: !signal }))
      ?.verdict;
    if (!verdict?.runs || approved.has(call.toolCallId)) return;
    const { command } = call.input;
    check(!FLAGGED.includes(command), `2: ${command} ran unasked`);
    if (!OPEN.includes(command) || provider.answered.has(command)) return;
    check(
      verdict.unjudged && (onFailure === "allow" || (!hasKey && onFailure === "confirm")),
      `1: ${command} ran with no answer`,
    );
  }

  const actions = [
    () => judge(anyCall()),
    async () => {
      const siblings = [anyCall(), anyCall(), anyCall()];
      const { signal } = new AbortController();
      runtime.gate.openAhead(siblings, signal);
      for (const call of siblings) await judge(chance.odds(0.2) ? { ...call, input: anyCall().input } : call, signal);
      runtime.gate.dropAhead();
    },
    async () => {
      const text = chance.pick(OUTPUTS);
      const result = {
        call: { ...anyCall(), tool: chance.pick(["bash", "mcp__web__get"]) },
        texts: [text],
        details: { text },
        isError: chance.odds(0.3),
      };
      const masks = modeOf(runtime.config, "shield") === "live";
      const limits = { extraMs: LOCAL_TASKS * LIMITS.taskMs, graceMs: LOCAL_TASKS * LIMITS.taskAfterAbortMs + 1 };
      const replacement = await hook(["shield", "prune"], (signal) => runtime.results.screen(result, signal), limits);
      check(!masks || !JSON.stringify(replacement ?? text).includes(SECRET), "6: a live shield let a secret through");
    },
    // Pi never overlaps two prompts, or the ends of two turns, so these take turns.
    () =>
      inTurn(() =>
        hook(["router"], (signal) => runtime.router.route(`Use ${SECRET} ${chance.upTo(3)}`, () => SITUATION, signal)),
      ),
    () => {
      const work = [{ call: anyCall(), output: chance.pick(OUTPUTS), isError: chance.odds(0.5) }];
      return inTurn(() => hook(["watchdog"], (signal) => runtime.watchdog.turnEnded({ reply: SECRET, work }, signal)));
    },
    () => inTurn(() => hook(["watchdog"], () => runtime.watchdog.settling("All done."), { abortable: false })),
    async () => runtime.conversation.noteRequest(`Request ${chance.upTo(2)} with ${SECRET}`),
    async () => (chance.odds(0.5) ? runtime.engine.configure(anyConfig(chance)) : runtime.health.renew()),
  ];
  let turn: Promise<unknown> = Promise.resolve();
  function inTurn(action) {
    turn = turn.then(action);
    return turn;
  }

  let closed = false;
  const hooks = Array.from({ length: HOOKS }, () => pause(chance.upTo(6000)).then(chance.pick(actions)));
  Promise.all(hooks)
    .then(() => runtime.close())
    .then(
      () => {
        closed = true;
      },
      (error) => broken.push(`5: ${error.stack}`),
    );
  const start = performance.now();
  await vi.runAllTimersAsync();
  check(closed, "4: a hook never settled");
  check(performance.now() - start < 600_000, "5: a timer outlived the session");

  check(hasKey || provider.bodies.length === 0, "6: something was sent with no provider");
  check(![...provider.bodies, ...lines].some((text) => text.includes(SECRET)), "6: a secret was sent or logged");
  const recording = { config: JSON.parse(JSON.stringify(config)), steps: lines.map((line) => JSON.parse(line)) };
  for await (const { step, diverged } of replay(recording)) check(!diverged, `7: seq ${step.seq} diverges`);
  assert.deepEqual(
    broken,
    [],
    `seed ${seed} breaks invariants. Run it alone with PI_JEV_SEED=${seed}.\n${broken.join("\n")}`,
  );
  return lines;
}
