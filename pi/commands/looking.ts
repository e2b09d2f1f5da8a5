// The subcommands that show something and change nothing.

import { checkLines } from "../../src/commands/check.ts";
import { policyWarnings } from "../../src/commands/config.ts";
import { check as inShell } from "../../src/commands/index.ts";
import type { Decision } from "../../src/events/steps.ts";
import { counted } from "../../src/events/text.ts";
import { bashCall } from "../../src/host/calls.ts";
import { observe } from "../../src/modules/gate/judging.ts";
import { analyse } from "../../src/modules/gate/subject.ts";
import type { Runtime } from "../../src/modules/runtime.ts";
import { MODULE_NAMES } from "../../src/policy/config.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { explainLines, isNoise, traceLines } from "../../src/reports/decisions.ts";
import { Excerpts } from "../../src/reports/excerpts.ts";
import { providerLines, statusLines } from "../../src/reports/status.ts";
import { subjectsOf } from "../../src/reports/subjects.ts";
import { oneOf, type Subcommand, UsageError } from "./subcommand.ts";

const NOTHING_YET = "No decision has been made in this run yet.";
const TRACE_LINES = 20;

/** The redacted calls of these decisions, from Pi's session file. */
async function callsOf(decisions: readonly Decision[], { host, workers }: Runtime): Promise<Map<number, string>> {
  const calls = decisions.filter(({ opening }) => "toolCallId" in opening);
  return subjectsOf(host.session, calls, new Excerpts(workers));
}

function foldedLine(count: number): string | false {
  return count > 0 && `Not listed: ${counted(count, "decision")} that only a classifier could have judged.`;
}

async function explainAll(decisions: readonly Decision[], runtime: Runtime): Promise<string[]> {
  const calls = await callsOf(decisions, runtime);
  return decisions.flatMap((decision) => explainLines(decision, calls.get(decision.id)));
}

const status: Subcommand = {
  name: "status",
  usage: "",
  about: "what happened in this run, and what is live",
  async run({ session: { runtime, settings, exporter } }) {
    const { errors, warnings, loosened, policy } = settings.loaded;
    return [
      ...(await statusLines(runtime)),
      policy && `Managed policy: ${policy.file} (${policy.hash})`,
      exporter && `Decisions go to ${exporter.status}`,
      ...errors.map((text) => `Error: ${text}`),
      ...warnings.map((text) => `Warning: ${text}`),
      !!loosened && `Warning: ${loosened}`,
    ];
  },
};

const auth: Subcommand = {
  name: "auth",
  usage: "",
  about: "where the key comes from",
  async run({ session: { runtime, statusLine } }) {
    await statusLine.refresh();
    const { providers, apiKeyEnv } = runtime.config;
    const provider = `Provider: ${(await providerLines(runtime)).join("\n  ")}`;
    if (providers)
      return [
        provider,
        "A provider's key, where it needs one, is read at each call. /jev setup changes the providers.",
      ];
    return [
      provider,
      `The key is read at each call: from $${apiKeyEnv}, else from Pi's login.`,
      "/login typesafe shows the key as you type it. In a terminal, pi auth login typesafe --api-key does not.",
    ];
  },
};

const explain: Subcommand = {
  name: "explain",
  usage: "[module|id] [--state]",
  about: "the latest decisions in full, or what was last sent",
  complete: (words) => (words.length === 0 ? [...MODULE_NAMES, "--state"] : []),
  async run({ words: [word], words, session: { runtime } }) {
    const { recent, asker } = runtime;
    if (words.includes("--state")) {
      if (!asker.lastSent) return ["Nothing has been sent in this run."];
      return [
        `The state of the last ${asker.lastSent.kind} request, as sent:`,
        ...asker.lastSent.states.map((state) => JSON.stringify(state, null, 2)),
      ];
    }
    if (word !== undefined && /^#?\d+$/.test(word)) {
      const decision = recent.find(({ id }) => id === Number(word.replace("#", "")));
      if (!decision)
        throw new UsageError(`there is no decision ${word} among the last ${LIMITS.recentDecisions} of this run.`);
      return explainAll([decision], runtime);
    }
    if (word !== undefined) {
      const module = oneOf(word, MODULE_NAMES);
      const decision = recent.findLast(({ verdict }) => verdict.module === module);
      return decision ? explainAll([decision], runtime) : [`The ${module} has made no decision in this run yet.`];
    }
    if (recent.length === 0) return [NOTHING_YET];
    const telling = recent.filter((each) => !isNoise(each));
    const byModule = new Map(telling.map((each) => [each.verdict.module, each]));
    const latest = [...byModule.values()].sort((a, b) => a.id - b.id);
    return [...(await explainAll(latest, runtime)), foldedLine(recent.length - telling.length)];
  },
};

const trace: Subcommand = {
  name: "trace",
  usage: "[n]",
  about: "the last decisions, with their commands",
  async run({ words: [word], session: { runtime } }) {
    if (word !== undefined && !/^[1-9]\d*$/.test(word))
      throw new UsageError(`expected a number of decisions, not "${word}".`);
    if (runtime.recent.length === 0) return [NOTHING_YET];
    const telling = runtime.recent.filter((each) => !isNoise(each));
    const decisions = telling.slice(-Number(word ?? TRACE_LINES));
    const lines = traceLines(decisions, await callsOf(decisions, runtime));
    return [...lines, foldedLine(runtime.recent.length - telling.length)];
  },
};

const check: Subcommand = {
  ...inShell,
  usage: "<command>",
  async run({ rest, session: { runtime } }) {
    // No shell has been here to take off the quotes that `pi-jev check` needs.
    const command = /^'([^']*)'$|^"([^"]*)"$/.exec(rest)?.slice(1).join("") ?? rest;
    if (!command) throw new UsageError("there is no command to check.");
    const policy = runtime.config.modules.gate;
    const orders = policy.promptOrders ? runtime.orders.all : [];
    const call = bashCall(command);
    const analysis = analyse(call, runtime.host, policy, orders, [], await observe(call, [], runtime));
    return [...checkLines(analysis), ...policyWarnings(policy)];
  },
};

export const lookingCommands: readonly Subcommand[] = [status, trace, explain, auth, check];
