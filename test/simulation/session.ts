// The product loads these on first use. That takes real time, while the simulated clock would run on.
import "../../src/modules/gate/git/observe.ts";
import "../../src/modules/gate/stake/weigh.ts";
import "../../src/modules/placeholders/targets.ts";
import { Transport } from "../../src/classifier/transport.ts";
import { placeholders } from "../../src/modules/placeholders/module.ts";
import { route } from "../../src/modules/router/prompts.ts";
import { Runtime } from "../../src/modules/runtime.ts";
import { outcomeOf } from "../../src/modules/verdicts.ts";
import { modeOf, pruneModeOf } from "../../src/policy/config.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { entryOf } from "../../src/store/session-entries.ts";
import { endTurn, proposeAndHear, settle, write } from "../support/hooks.ts";
import { Recording } from "../support/sessions.ts";
import { type Chance, chancesOf, pause } from "./chance.ts";
import { faultyPool, faultyProvider } from "./faults.ts";
import { UNREAD, User } from "./user.ts";
import { anyConfig, COMMANDS, OPAQUE, OPEN, OUTPUTS, PAGE, PAST_A_LIMIT, PLACE, SECRET, SITUATION } from "./world.ts";

const HOOKS = 24;
/** A result can take three local tasks in a row: the scan, the mask and the trim. */
const LOCAL_TASKS = 3;
const LOCAL_LIMITS = { extraMs: LOCAL_TASKS * LIMITS.taskMs, graceMs: LOCAL_TASKS * LIMITS.taskAfterAbortMs + 1 };
const BUG = "a simulated bug";

/** One session of overlapping hooks under faults. Gives its steps, its live verdicts and the invariants that broke. */
export async function runSession(seed: number, withoutShadow: boolean) {
  const chanceFor = chancesOf(seed);
  const setup = chanceFor("setup");
  const provider = faultyProvider(chanceFor, setup.pick([0, 0.1, 0.5]));
  Transport.prototype.post = provider.post;
  const [hasKey, reconfigures, bugRate] = [setup.odds(0.9), setup.odds(0.5), setup.pick([0, 0, 0.1])];
  const [lines, liveVerdicts, broken]: string[][] = [[], [], []];
  const check = (holds: unknown, invariant: string) => holds || broken.push(invariant);
  const user = new User(chanceFor, check);
  const host = {
    place: PLACE,
    stateless: true,
    session: { id: "simulated" },
    env: hasKey ? { TYPESAFE_API_KEY: "simulated-key" } : {},
    confirm: setup.odds(0.7) ? user.confirm : undefined,
  };
  const config = anyConfig(setup, withoutShadow);
  const runtime = new Runtime(host, config, faultyPool(chanceFor, setup.pick([0, 0, 0.2])));

  const waivedRows = new Set<string>();
  const bugs = { thrown: 0, shown: 0 };
  const ask = runtime.asker.ask.bind(runtime.asker);
  runtime.asker.ask = async (asked, limit) => {
    if (!chanceFor([Object.keys(asked.questions), asked.state]).odds(bugRate)) return ask(asked, limit);
    bugs.thrown++;
    throw new Error(BUG);
  };

  runtime.bus.on("step", (step) => lines.push(JSON.stringify(step)));
  runtime.bus.on("notice", ({ level, text }) =>
    text.includes(BUG) ? bugs.shown++ : check(level !== "error", `5: ${text}`),
  );
  runtime.bus.on("decided", ({ opening, steps, verdict }) => {
    if (verdict.choice === "allow-rule") waivedRows.add(verdict.row);
    // These are keyed hashes, and each run has a key of its own.
    const comparable = { ...verdict, about: verdict.about?.length };
    // A case that was judged ahead and dropped decided nothing.
    if (verdict.live && !verdict.dropped) liveVerdicts.push(JSON.stringify([opening.toolCallId, comparable]));
    const unanswered = steps.some(
      ({ effects }, at) => effects.some(({ type }) => type === "classify") && steps[at + 1].event.type === "failed",
    );
    check(
      !unanswered || !["allow", "pass", "keep", "none"].includes(outcomeOf(verdict)),
      `1: no answer is shown as ${outcomeOf(verdict)}`,
    );
    const guards = verdict.live && verdict.unjudged === "internal" && ["gate", "shield"].includes(verdict.module);
    check(!guards || ["block", "withhold"].includes(verdict.outcome), `5: ${verdict.outcome} after a fault of our own`);
  });

  const modeNow = (name: string) =>
    name === "trim" || name === "context" ? pruneModeOf(runtime.config, name) : modeOf(runtime.config, name);

  /** Calls a hook as Pi would, sometimes aborts it, and checks how long it took. */
  async function hook(
    chance: Chance,
    modules,
    run,
    { extraMs = 0, graceMs = 0, dialog = () => false, abortable = true } = {},
  ) {
    const live = modules.filter((name) => modeNow(name) === "live");
    const { modules: settings } = runtime.config;
    const limit = Math.max(0, ...live.map((name) => (settings[name] ?? settings.prune).timeoutMs));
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

  const anyCall = (chance: Chance) => ({
    toolCallId: `c${chance.upTo(1e8)}`,
    tool: "bash",
    input: { command: chance.pick(COMMANDS) },
  });

  async function judge(chance: Chance, call, signal?: AbortSignal) {
    const { onFailure } = runtime.config.modules.gate;
    const run = async (own: AbortSignal) => {
      const heard = await proposeAndHear(runtime, call, signal ?? own);
      check(heard.verdict?.runs !== false || heard.stop, "2: Pi was not told of a stop");
      return heard.verdict && heard;
    };
    const limits = { dialog: (ruling) => ruling?.verdict.choice, abortable: !signal };
    const objection = user.objectionTo(call);
    const verdict = (await hook(chance, ["gate"], run, limits))?.verdict;
    if (!verdict?.runs || user.approved.has(call.toolCallId)) return;
    const { command } = call.input;
    check(!verdict.choice, `9: ${command} ran after the reply "${verdict.choice}"`);
    check(
      !objection || user.waived.has(objection),
      `${objection === UNREAD ? 11 : 2}: ${command} ran unasked, in spite of ${objection}`,
    );
    if (![...OPEN, ...OPAQUE].includes(command) || provider.answered.has(command)) return;
    if (verdict.unjudged && waivedRows.has("unjudged")) return;
    check(
      verdict.unjudged && (onFailure === "allow" || (!hasKey && onFailure === "confirm")),
      `${OPEN.includes(command) ? 1 : 11}: ${command} ran with no answer`,
    );
  }

  /** The agent passes on a placeholder that it was shown, whole or damaged. */
  async function passOn(chance: Chance, placeholder: string) {
    const text = chance.pick([placeholder, placeholder.slice(1, -1)]);
    const call = { ...anyCall(chance), input: { command: `frobnicate ${text}` } };
    const restoration = await runtime.scheduler.submit(placeholders, call);
    const isRestored = user.approved.has(call.toolCallId) && restoration?.input?.command === `frobnicate ${SECRET}`;
    check(isRestored || restoration?.stop, "8: a placeholder was neither restored with consent nor stopped");
  }

  const session = new Recording(PLACE.cwd);
  async function request(chance: Chance) {
    const given = session.entries.length;
    for (const _ of "ab") session.run("bash", anyCall(chance).input, `${"An old output. ".repeat(50)}${SECRET}`);
    if (chance.odds(0.5)) session.pause();
    const entries = session.entries.slice(given).map(entryOf);
    runtime.context.follow(() => entries);
    const run = async (signal: AbortSignal) => {
      const stubs = await runtime.context.beforeRequest({ at: session.now }, signal);
      return stubs.length > 0 ? stubs : undefined;
    };
    for (const { text } of (await hook(chance, ["context"], run, LOCAL_LIMITS)) ?? [])
      check(text.includes("It is saved in"), "8: an output was pruned with no copy");
  }

  const actions: ((chance: Chance) => Promise<unknown>)[] = [
    (chance) => judge(chance, anyCall(chance)),
    (chance) => judge(chance, { ...anyCall(chance), input: { command: chance.pick([...OPAQUE, ...PAST_A_LIMIT]) } }),
    async (chance) => {
      const siblings = [anyCall(chance), anyCall(chance), anyCall(chance)];
      const { signal } = new AbortController();
      await write(runtime, siblings, signal);
      for (const call of siblings)
        await judge(chance, chance.odds(0.2) ? { ...call, input: anyCall(chance).input } : call, signal);
      await runtime.stream.publish({ type: "run.ended" });
    },
    async (chance) => {
      const text = chance.pick(OUTPUTS);
      const call = { ...anyCall(chance), tool: chance.pick(["bash", "mcp__web__get"]) };
      const result = { call, texts: [text], details: { text }, isError: chance.odds(0.3) };
      user.noteOwnWork(call);
      const masks = modeNow("shield") === "live";
      const replacement = await hook(
        chance,
        ["shield", "trim"],
        (signal) => runtime.results.screen(result, signal),
        LOCAL_LIMITS,
      );
      const shown = JSON.stringify(replacement ?? text);
      check(!masks || !shown.includes(SECRET), "6: a live shield let a secret through");
      const [placeholder] = /<REDACTED:\w+:\w+>/.exec(shown) ?? [];
      if (placeholder) await passOn(chance, placeholder);
    },
    // Pi never overlaps two prompts, two requests or the ends of two turns, so these take turns.
    (chance) => inTurn(() => request(chance)),
    (chance) => {
      const prompt = `Use ${SECRET} ${chance.upTo(3)}`;
      return inTurn(() => hook(chance, ["router"], (signal) => route(runtime, prompt, () => SITUATION, signal)));
    },
    (chance) => {
      const work = [{ call: anyCall(chance), output: chance.pick(OUTPUTS), isError: chance.odds(0.5) }];
      return inTurn(() => hook(chance, ["watchdog"], (signal) => endTurn(runtime, { reply: SECRET, work }, signal)));
    },
    (chance) =>
      inTurn(async () => {
        await hook(chance, ["watchdog"], (signal) => endTurn(runtime, { reply: "All done.", work: [] }, signal));
        await hook(chance, ["watchdog"], () => settle(runtime), { abortable: false });
      }),
    async (chance) => user.prompt(chance, runtime),
    async (chance) => user.prompt(chance, runtime),
    (chance) => {
      const call = { ...anyCall(chance), tool: "mcp__web__get", input: { url: "https://example.org/start" } };
      const result = { call, texts: [PAGE], isError: false };
      user.hasPageBeenRead = true;
      return hook(chance, ["shield", "trim"], (signal) => runtime.results.screen(result, signal), LOCAL_LIMITS);
    },
    async (chance) =>
      reconfigures && chance.odds(0.8) ? runtime.engine.configure(anyConfig(chance)) : runtime.health.renew(),
  ];
  let turn: Promise<unknown> = Promise.resolve();
  function inTurn(action) {
    turn = turn.then(action);
    return turn;
  }

  const hooks = Array.from({ length: HOOKS }, () => chanceFor("hook")).map((chance) =>
    pause(chance.upTo(6000)).then(() => chance.pick(actions)(chance)),
  );
  await Promise.all(hooks);
  await runtime.close();
  check(bugs.shown > 0 || bugs.thrown === 0, "9: a fault of our own was not shown");

  check(hasKey || provider.bodies.length === 0, "6: something was sent with no provider");
  check(![...provider.bodies, ...lines].some((text) => text.includes(SECRET)), "6: a secret was sent or logged");
  return { config, lines, liveVerdicts: liveVerdicts.sort(), broken, reconfigures };
}
