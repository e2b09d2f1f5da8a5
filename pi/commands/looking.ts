// The subcommands that show something and change nothing.

import type { Decision } from "../../src/events/steps.ts";
import { counted } from "../../src/events/text.ts";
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

function foldedLines(count: number): string[] {
  return count > 0 ? [`Not listed: ${counted(count, "decision")} that only a classifier could have judged.`] : [];
}

async function explainAll(decisions: readonly Decision[], runtime: Runtime): Promise<string[]> {
  const calls = await callsOf(decisions, runtime);
  return decisions.flatMap((decision) => explainLines(decision, calls.get(decision.id)));
}

export const status: Subcommand = {
  name: "status",
  usage: "",
  about: "what happened in this run, and what is live",
  async run({ session: { runtime, settings, exporter } }) {
    const { errors, warnings, loosened, policy } = settings.loaded;
    return [
      ...(await statusLines(runtime)),
      ...(policy ? [`Managed policy: ${policy.file} (${policy.hash})`] : []),
      ...(exporter ? [`Decisions go to ${exporter.status}`] : []),
      ...errors.map((text) => `Error: ${text}`),
      ...warnings.concat(loosened || []).map((text) => `Warning: ${text}`),
    ];
  },
};

export const auth: Subcommand = {
  name: "auth",
  usage: "",
  about: "where the key comes from",
  async run({ session: { runtime, statusLine } }) {
    await statusLine.refresh();
    const { providers, apiKeyEnv } = runtime.config;
    return [
      `Provider: ${(await providerLines(runtime)).join("\n  ")}`,
      ...(providers
        ? ["A provider's key, where it needs one, is read at each call. /jev setup changes the providers."]
        : [
            `The key is read at each call: from $${apiKeyEnv}, else from Pi's login.`,
            "/login typesafe shows the key as you type it. In a terminal, pi auth login typesafe --api-key does not.",
          ]),
    ];
  },
};

export const explain: Subcommand = {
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
    return [...(await explainAll(latest, runtime)), ...foldedLines(recent.length - telling.length)];
  },
};

export const trace: Subcommand = {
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
    return [...lines, ...foldedLines(runtime.recent.length - telling.length)];
  },
};
